// Package delivery is the part of the chaos run in which releases move through stages while people interfere.
// Its model shares no code with the controller. docs/contributing/chaos.md has the rules that it checks.
package delivery

import (
	_ "embed"
	"text/template"
)

// service has a gate at each stage. A remote service's first gate is in the other cluster.
type service struct {
	Name   string
	Remote bool
}

var services = []service{{Name: "cart"}, {Name: "search", Remote: true}}

// stage is one gate of a service. Its ConfigMap of checks has the same key, and so has its Deployment.
type stage struct {
	key    key
	remote bool
	// earlier must have passed a revision.
	earlier []stage
	// approved says that a revision needs an approval, and deploys that the gate guards and updates a Deployment.
	approved, deploys bool
}

type key struct{ namespace, name string }

func (k key) String() string { return k.namespace + "/" + k.name }

// stages describes services.yaml.tmpl to the model.
func (s service) stages() []stage {
	staging := stage{key: key{"staging", s.Name}, remote: s.Remote}
	canary := stage{key: key{"canary", s.Name}, earlier: []stage{staging}, deploys: true}
	verified := stage{key: key{"canary", s.Name + "-verified"}}
	production := stage{key: key{"production", s.Name}, earlier: []stage{verified, canary}, approved: true, deploys: true}
	return []stage{staging, canary, verified, production}
}

func (s service) first() stage { return s.stages()[0] }

func (s service) last() stage { return s.stages()[len(s.stages())-1] }

func (s service) image(revision string) string { return "example.com/" + s.Name + ":" + revision }

//go:embed services.yaml.tmpl
var manifestsText string

// Its delimiters are not those of the gates' own templates.
var manifests = template.Must(template.New("").Delims("[[", "]]").Funcs(template.FuncMap{"list": func(items ...string) []string { return items }}).Parse(manifestsText))
