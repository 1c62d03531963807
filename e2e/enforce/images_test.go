package enforce

import "strings"

const ofRepository = `{kind: Deployment, repository: $R}`

func testDockerHub(n guarded) {
	spellings := []string{"nginx", "library/nginx", "docker.io/nginx", "docker.io/library/nginx", "index.docker.io/library/nginx", "registry-1.docker.io/library/nginx"}
	var changes []change
	for _, spelling := range spellings {
		changes = append(changes, change{"", api("a=" + spelling + ":v1"), ""}, change{"", api("a=" + spelling + ":v2"), "must run that revision"})
	}
	for _, spelling := range []string{"docker.io/library/nginx", "nginx"} {
		n.judge("revision: v1, "+always, `{kind: Deployment, repository: `+spelling+`}`, changes...)
	}
}

func testMirrors(n guarded) {
	n.judge("revision: v1, "+never, ofRepository,
		change{"", api("a=mirror.example.com/shop/api:v2"), "mirrors"},
		change{"", api("a=mirror.example.com/$R:v2"), "mirrors"},
		change{"", api("a=mirror.example.com/workshop/api:v2", "b=api:v2"), ""})
	n.judge("revision: v1, "+always, `{repository: $R, mirrors: [mirror.example.com/shop/api]}`,
		change{api("a=$R:v0"), api("a=mirror.example.com/shop/api:v1"), ""},
		change{"", api("a=mirror.example.com/shop/api:v2"), "must run that revision"},
		change{"", api("a=other.example.com/shop/api:v1"), "mirrors"})
}

func withVolume(manifest, image string) string {
	return strings.Replace(manifest, "containers: [", `volumes: [{name: files, image: {reference: "`+strings.ReplaceAll(image, "$R", repository)+`"}}], containers: [`, 1)
}

func testPlacesOfAnImage(n guarded) {
	n.judge("revision: v1, "+always, ofRepository,
		change{"", api("server=httpd:2", "+assets=$R:v1"), ""},
		change{"", api("server=httpd:2", "+assets=$R:v2"), "container assets must run that revision"},
		change{"", withVolume(api("a=$R:v1"), "$R:v1"), ""},
		change{"", withVolume(api("a=$R:v1"), "$R:v2"), "volume files must run that revision"},
		change{"", withVolume(api("a=httpd:2"), "$R:v2"), "volume files must run that revision"})
}

func testDigests(n guarded) {
	n.judge("revision: v1, "+always, ofRepository, change{"", api("a=$R:v1@" + digest), "anyDigest: true"})
	n.judge("revision: v1, "+always, `{repository: $R, anyDigest: true}`,
		change{"", api("a=$R:v1@" + digest), ""},
		change{"", api("a=$R:v1"), ""},
		change{"", api("a=$R:v2@" + digest), "must run that revision"},
		change{"", api("a=$R@" + digest), "must run that revision"})
}

func testEveryKind(n guarded) {
	n.StandIn("argoproj.io/v1alpha1", "Rollout", "rollouts")
	var changes []change
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet", "CronJob", "Job", "Rollout"} {
		changes = append(changes,
			change{"", workload(kind, "name: a", "a=$R:v1"), ""},
			change{"", workload(kind, "name: a", "a=$R:v2"), "must run that revision"},
			change{"", workload(kind, "name: a", "a=other"), ""})
	}
	n.judge("revision: v1, "+always, `{repository: $R}`, changes...)
}
