package gate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/status"
)

const (
	followsStaging = `follow: {target: Staging}, targets: [{name: Staging, selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: staging}, validators: [{passed: {}}]}], `
	updatesImage   = `updates: [{object: {apiVersion: v1, kind: ConfigMap, name: app}, field: data.image, value: "{{ .gate.spec.revision }}"}], `
	needsApproval  = `when: [{approval: {count: 2}}], `
)

// mover does the part of the actions, and of the gates upstream.
type mover struct {
	*world
	rules, revision string
	// passed and withdrawn are staging's, the newest first, and passTimes has when each passed.
	passed, withdrawn []string
	passTimes         map[string]time.Time
	// moves are the revisions that the controller has set, and written the values of the updates.
	moves, written []string
	refusesUpdates bool
}

func playMoves(t *testing.T, rules string, script func(*mover)) (m *mover) {
	play(t, rules, func(w *world) {
		m = &mover{world: w, rules: rules, passTimes: map[string]time.Time{}}
		m.others = []evaluator.Selection{{}}
		m.show()
		script(m)
	})
	return m
}

func selected(manifest string) evaluator.Selection {
	return evaluator.Selection{Objects: []*object.Object{fixture.Object(manifest)}}
}

func (m *mover) show() {
	list := func(revisions []string) (text string) {
		for _, r := range revisions {
			name, flag, _ := strings.Cut(r, " ")
			text += fmt.Sprintf(`{revision: %s, time: %q, %s}, `, name, m.passTimes[r].Format(time.RFC3339), flag)
		}
		return "[" + text + "]"
	}
	m.see(selected(`{metadata: {namespace: shop, name: staging}, status: {passedRevisions: ` + list(m.passed) + `, withdrawnRevisions: ` + list(m.withdrawn) + `}}`))
	m.work()
}

// stage has staging pass revisions, a minute apart. Each may have a field of its entry after a space.
func (m *mover) stage(revisions ...string) {
	for _, r := range revisions {
		m.wait(time.Minute)
		m.passed, m.passTimes[r] = slices.Insert(m.passed, 0, r), m.now
		m.show()
	}
}

func (m *mover) withdraw(revision string) {
	m.passed, m.withdrawn = slices.DeleteFunc(m.passed, func(r string) bool { return r == revision }), append(m.withdrawn, revision)
	m.show()
}

// verify has the gate that whenFailed names be at a revision.
func (m *mover) verify(revision string, hasFailed bool) {
	stalled := map[bool]string{true: `{type: Stalled, status: "True", reason: Failed}`}[hasFailed]
	m.others = []evaluator.Selection{selected(`{metadata: {namespace: shop, name: verified}, status: {revision: ` + revision + `, conditions: [` + stalled + `]}}`)}
	m.see(m.target)
	m.wait(time.Minute)
}

func (m *mover) wait(d time.Duration) {
	for end := m.now.Add(d); m.now.Before(end); m.work() {
		m.pass(min(10*time.Second, end.Sub(m.now)))
	}
}

func (m *mover) work() {
	for m.last != nil {
		outcome := m.last
		m.last = nil
		switch tasks, _ := m.gate.Tasks(outcome, m.now); {
		case tasks == nil:
		case len(tasks.Updates) > 0 && !m.refusesUpdates:
			m.written = append(m.written, tasks.Updates[0].Value)
			tasks.Report(func(r *status.Reports) {
				r.Updates = status.UpdatesReport{Since: tasks.Since, Written: []string{tasks.Updates[0].Key}}
			})
			m.settle()
		case tasks.Revision != "":
			m.moves = append(m.moves, tasks.Revision)
			m.revision = fmt.Sprintf("revision: %q, requestedBy: {username: controller, revision: %[1]q, automatic: true}", tasks.Revision)
			m.edit(m.rules + m.revision)
		}
	}
}

func (m *mover) promote(revision string) {
	m.revision = "revision: " + revision
	m.edit(m.rules + m.revision)
	m.wait(time.Minute)
}

func (m *mover) release(revision string, approvers ...string) {
	for _, name := range approvers {
		m.decide(v1alpha1.Approved, revision, name)
	}
	m.see(m.target)
	m.wait(time.Minute)
}

// rebuild makes the gate anew with no revision. Its records say that it had passed v1, and then the last one.
func (m *mover) rebuild(last string, isAutomatic bool) {
	passed := []v1alpha1.PassedRevision{{Revision: last, Time: v1alpha1.NewTime(noon.Add(-time.Hour))}, {Revision: "v1", Time: v1alpha1.NewTime(noon.Add(-2 * time.Hour))}}
	m.status, m.uid, m.version = v1alpha1.GateStatus{}, "second", m.version+1
	m.records = evaluator.Records{Past: &evaluator.Past{OriginalUID: "first", Revision: last, IsAutomatic: isAutomatic, Passed: passed}}
	m.restart(m.target)
}

func (m *mover) condition(kind string) string {
	c := meta.FindStatusCondition(m.status.Conditions, kind)
	return c.Reason + ": " + c.Message
}

func TestFollowingAGate(t *testing.T) {
	const soaks = "consolidation: {for: 150s}, "
	for name, c := range map[string]struct {
		rules     string
		script    func(*mover)
		moves     string
		following string
	}{
		"there is nothing yet":            {"deadline: 1m, ", func(m *mover) { m.wait(time.Hour); m.says("no revision to follow yet") }, "", "Following"},
		"each version in turn":            {"", func(m *mover) { m.stage("v1", "v2") }, "v1 v2", "Following"},
		"not one that was opened by hand": {"", func(m *mover) { m.stage("v1", "v2 overridden: true") }, "v1", "Following"},
		"nor one withdrawn further up":    {"", func(m *mover) { m.stage("v1", "v2 withdrawnEarlier: true") }, "v1", "Following"},
		"never back":                      {"", func(m *mover) { m.stage("v1", "v2"); m.withdraw("v2"); m.wait(time.Hour) }, "v1 v2", "Following"},
		"nor when staging starts anew":    {"", func(m *mover) { m.stage("v1", "v2"); m.passed = nil; m.stage("v1") }, "v1 v2", "Following"},
		"a soak is finished first":        {soaks, func(m *mover) { m.stage("v1", "v2") }, "v1", "Following: follows target Staging, and takes v2 once the soak of v1 has ended"},
		"versions faster than the soak": {soaks, func(m *mover) {
			m.stage("v1", "v2", "v3", "v4", "v5", "v6", "v7")
			m.wait(time.Hour)
			fixture.Equal(m.t, "written", m.written, m.moves)
		}, "v1 v3 v5 v7", "Following"},
		"an unapproved version is skipped": {needsApproval, func(m *mover) { m.stage("v1", "v2") }, "v1 v2", "Following"},
		"one approval keeps it":            {needsApproval, func(m *mover) { m.stage("v1"); m.release("v1", "a"); m.stage("v2", "v3") }, "v1", "Following: follows target Staging, and takes v3 once v1, which has an approval"},
		"until it passes":                  {needsApproval, func(m *mover) { m.stage("v1"); m.release("v1", "a"); m.stage("v2", "v3"); m.release("v1", "b") }, "v1 v3", "Following"},
		"or is rejected":                   {needsApproval, func(m *mover) { m.stage("v1"); m.release("v1", "a"); m.stage("v2"); m.reject("v1", "b"); m.work() }, "v1 v2", "Following"},
		"or is withdrawn":                  {needsApproval, func(m *mover) { m.stage("v1"); m.release("v1", "a"); m.stage("v2"); m.withdraw("v1") }, "v1 v2", "Following"},
		"approvals out of sight keep it":   {needsApproval, func(m *mover) { m.stage("v1"); m.unseen = failing.Problem; m.stage("v2") }, "v1", "Following"},
		"unwritten updates keep it":        {"", func(m *mover) { m.refusesUpdates = true; m.stage("v1", "v2") }, "v1", "Following: follows target Staging, and takes v2 once the updates for v1 are written"},
		"a rollback by hand stays": {"allowRollback: {for: 1h}, ", func(m *mover) {
			m.stage("v1", "v2")
			m.promote("v1")
			m.withdraw("v2")
			m.restart(m.target)
			m.stage("v3")
			fixture.Equal(m.t, "written", m.written, []string{"v1", "v2", "v1"})
		}, "v1 v2", "Paused"},
		"also if it is the newest that is left": {"", func(m *mover) { m.stage("v1", "v2"); m.withdraw("v2"); m.promote("v1"); m.stage("v3") }, "v1 v2", "Paused"},
		"setting the newest resumes":            {"", func(m *mover) { m.stage("v1", "v2"); m.promote("v1"); m.stage("v3"); m.promote("v3"); m.stage("v4") }, "v1 v2 v4", "Following"},
		"and skips an approved version":         {needsApproval, func(m *mover) { m.stage("v1"); m.release("v1", "a"); m.stage("v2"); m.promote("v2"); m.stage("v3") }, "v1 v3", "Following"},
		"a hotfix pauses":                       {"", func(m *mover) { m.stage("v1"); m.promote("fix"); m.stage("v2") }, "v1", "Paused"},
		"also while staging is out of sight":    {"", func(m *mover) { m.stage("v1"); m.see(failing); m.promote("fix"); m.stage("v2") }, "v1", "Paused"},
		"an invalid spec forgets no pause": {"", func(m *mover) {
			m.stage("v1", "v2")
			m.promote("v1")
			m.edit(m.rules + "deadline: soon, " + m.revision)
			m.edit(m.rules + m.revision)
			m.stage("v3")
		}, "v1 v2", "Paused"},
		"a rollback by hand outlasts kubectl replace": {"allowRollback: {for: 1h}, ", func(m *mover) {
			m.stage("v1", "v2")
			m.promote("v1")
			m.edit(m.rules)
			m.stage("v3")
			fixture.Equal(m.t, "written", m.written, []string{"v1", "v2", "v1"})
		}, "v1 v2 v1", "Paused"},
		"so does an approved version":                {needsApproval, func(m *mover) { m.stage("v1"); m.release("v1", "a"); m.stage("v2"); m.edit(m.rules); m.work() }, "v1 v1", "Following"},
		"a request does not become the controller's": {needsApproval, func(m *mover) { m.stage("v1", "v2"); m.promote("v1"); m.edit(m.rules); m.stage("v3") }, "v1 v2", "Paused"},
		"a hotfix outlasts a rebuild": {"allowRollback: {for: 1h}, " + needsApproval, func(m *mover) {
			m.rebuild("fix", false)
			m.stage("v1")
			fixture.Equal(m.t, "written", m.written, nil)
		}, "fix", "Paused"},
		"a rebuilt gate goes on": {"", func(m *mover) { m.rebuild("v2", true); m.stage("v1"); m.stage("v2", "v3") }, "v2 v3", "Following"},
		"a gate that is given follow starts at once": {"", func(m *mover) {
			m.edit(onLamp + "revision: v0")
			m.edit(m.rules + "revision: v0")
			m.stage("v1")
		}, "v1", "Following"},
	} {
		t.Run(name, func(t *testing.T) {
			m := playMoves(t, followsStaging+updatesImage+c.rules, c.script)
			fixture.Equal(t, "moves", strings.Join(m.moves, " "), c.moves)
			if got := m.condition(v1alpha1.ConditionFollowing); !strings.HasPrefix(got, c.following) {
				t.Errorf("Following is %q, want %q", got, c.following)
			}
		})
	}
}

// A region that is rolled back may verify an old version for the first time.
func TestAnyEarlierGateCanTellThatARevisionIsOlder(t *testing.T) {
	rules := strings.Replace(followsStaging, "}]}], ", "}]}, {selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: approved}, validators: [{passed: {}}]}], ", 1)
	m := playMoves(t, rules, func(m *mover) {
		m.others = []evaluator.Selection{selected(`{metadata: {namespace: shop, name: approved}, status: {passedRevisions: [{revision: v4}, {revision: v3}, {revision: v2}, {revision: v1}]}}`)}
		m.stage("v1", "v3", "v2", "v4")
	})
	fixture.Equal(t, "moves", m.moves, []string{"v1", "v3", "v4"})
}

func TestFollowingAValue(t *testing.T) {
	const (
		target  = `targets: [{name: App, selector: {apiVersion: apps/v1, kind: Deployment, name: api}}], `
		byImage = target + `follow: {target: App, repository: "shop/{{ .gate.metadata.name }}"}, `
		byField = target + `follow: {target: App, field: status.version}, `
		digest  = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	)
	running := func(images ...string) string {
		return `spec: {template: {spec: {containers: [{image: "` + strings.Join(images, `"}, {image: "`) + `"}]}}}`
	}
	for name, c := range map[string]struct{ rules, object, move, message string }{
		"a tag":              {byImage, running("proxy:v9", "docker.io/shop/g:v2"), "v2", "all rules hold"},
		"before a digest":    {byImage, running("shop/g:v2@" + digest), "v2", "all rules hold"},
		"a digest":           {byImage, running("shop/g@" + digest), digest, "all rules hold"},
		"in a CronJob":       {byImage, "spec: {jobTemplate: {" + running("shop/g:v2") + "}}", "v2", "all rules hold"},
		"no tag":             {byImage, running("shop/g"), "", "its image of shop/g has no tag or digest"},
		"two tags":           {byImage, running("shop/g:v2", "shop/g:v3"), "", "several versions of shop/g: v2 and v3"},
		"another repository": {byImage, running("shop/other:v2"), "", "it has no image of shop/g"},
		"a field":            {byField, "status: {version: abc123}", "abc123", "all rules hold"},
		"a number":           {byField, "status: {version: 7}", "7", "all rules hold"},
		"none":               {byField, "status: {}", "", "the followed field is not set"},
		"no legal revision":  {byField, `status: {version: "a b"}`, "", `cannot be followed: "a b" is not a revision: use up to 255 letters`},
		"a map":              {byField, "status: {version: {a: b}}", "", "status.version is a list or a map"},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, c.rules, func(w *world) {
				m := &mover{world: w, rules: c.rules}
				w.see(selected(`{metadata: {name: api}, status: {version: v1}, ` + running("shop/g:v1") + `}`))
				m.wait(time.Minute)
				w.see(selected(`{metadata: {name: api}, ` + c.object + `}`))
				m.wait(time.Minute)
				fixture.Equal(t, "moves", strings.Join(m.moves, " "), strings.TrimSpace("v1 "+c.move))
				fixture.Equal(t, "open", w.status.State == v1alpha1.Opened, c.move != "")
				w.says(c.message)
			})
		})
	}
	t.Run("a paused gate passes nothing on another version's evidence", func(t *testing.T) {
		play(t, byField+"failWhen: [{field: metadata.name, exists: true}], revision: v9", func(w *world) {
			w.see(selected(`{metadata: {name: api}, status: {version: v1}}`))
			w.pass(time.Hour)
			w.says("target App: is at revision v1, not at v9")
			fixture.Equal(t, "passed or failed", []bool{len(w.status.PassedRevisions) > 0, w.status.HasFailed()}, []bool{false, false})
		})
	})
}

func TestRollingBackWhenAnotherGateFails(t *testing.T) {
	for name, c := range map[string]struct {
		rules string
		// The script starts once v1 and v2 have been written.
		script                     func(*mover)
		written, rolledBack, final string
	}{
		"not for another revision": {"", func(m *mover) { m.verify("v1", true); m.verify("v2", false) }, "", "NotNeeded", "v2"},
		"for the last":             {"", func(m *mover) { m.verify("v2", true); m.verify("v1", false); m.wait(2 * time.Hour) }, "v1", "GateFailed: Gate verified has failed for v2, so this gate goes back to v1", "v1"},
		"only once":                {"", func(m *mover) { m.verify("v2", true); m.verify("v1", true); m.restart(m.target); m.wait(time.Hour) }, "v1", "FailedAgain", "v1"},
		"and following goes on":    {"", func(m *mover) { m.verify("v2", true); m.verify("v1", false); m.stage("v3") }, "v1 v3", "NotNeeded", "v3"},
		"once it has taken effect": {"", func(m *mover) { m.verify("v2", true); m.stage("v3") }, "v1", "GateFailed", "v1"},
		"past a failed one":        {"", func(m *mover) { m.verify("v2", true); m.verify("v1", false); m.stage("v3"); m.verify("v3", true) }, "v1 v3 v1", "GateFailed", "v1"},
		"while the next one waits": {`when: [{field: spec.revision, notEquals: v3}], `, func(m *mover) { m.stage("v3"); m.verify("v2", true); m.verify("v1", false) }, "v1", "GateFailed", "v3"},
		"to the one that ran before": {"", func(m *mover) {
			m.promote("v1")
			m.stage("v3")
			m.promote("v3")
			m.verify("v3", true)
		}, "v1 v3 v1", "GateFailed", "v1"},
		"not forwards, after a rollback by hand": {"", func(m *mover) { m.promote("v1"); m.verify("v1", true) }, "v1", "FailedAgain", "v1"},
		"not to one that staging has withdrawn":  {"", func(m *mover) { m.withdraw("v1"); m.verify("v2", true) }, "", "NoEarlierRevision", "v2"},
		"a pause outlasts it": {"override: {state: Opened, revision: fix}, ", func(m *mover) {
			m.promote("fix")
			m.verify("fix", true)
			m.verify("v2", false)
			m.stage("v3")
		}, "fix v2", "GateFailed", "v2"},
		"a person has the last word": {"", func(m *mover) {
			m.rules += "override: {state: Closed}, "
			m.edit(m.rules + m.revision)
			m.verify("v2", true)
			m.promote("fix")
		}, "", "RollbackBlocked", "fix"},
		"past one that staging has withdrawn": {"", func(m *mover) { m.stage("v3"); m.withdraw("v2"); m.verify("v3", true) }, "v3 v1", "GateFailed", "v1"},
		"past one that has failed late":       {"", func(m *mover) { m.stage("v3"); m.verify("v2", true); m.verify("v3", true) }, "v3 v1", "GateFailed", "v1"},
		"and on to no skipped version": {`when: [{field: spec.revision, notEquals: v3}], `, func(m *mover) {
			m.stage("v3", "v4")
			m.verify("v4", true)
			m.verify("v1", false)
			fixture.Equal(m.t, "moves", m.moves, []string{"v1", "v2", "v3", "v4", "v2"})
		}, "v4 v2", "GateFailed", "v2"},
		"nor to one whose failure is forgotten": {"", func(m *mover) {
			for i := range v1alpha1.MaxWithdrawnRevisions + 1 {
				m.stage(fmt.Sprint("bad", i))
				m.verify(fmt.Sprint("bad", i), true)
				m.verify("v2", false)
			}
			m.written = m.written[:2]
		}, "", "GateFailed", "v2"},
		"once a closed gate is let go": {`when: [{field: spec.revision, in: "v1, v2"}], `, func(m *mover) {
			m.stage("v3")
			rules := m.rules
			m.rules += "override: {state: Closed}, "
			m.edit(m.rules + m.revision)
			m.verify("v2", true)
			m.wait(2 * time.Hour)
			fixture.Equal(m.t, "meanwhile", m.condition(v1alpha1.ConditionRolledBack), "RollbackBlocked: Gate verified has failed for v2, but this gate has not opened for v1")
			m.rules = rules
			m.edit(m.rules + m.revision)
			m.work()
			fixture.Equal(m.t, "the reason", m.status.OpenedCondition().Reason, v1alpha1.ReasonRollback)
		}, "v1", "GateFailed", "v1"},
		"once staging is back": {`when: [{field: spec.revision, notEquals: v3}], `, func(m *mover) {
			m.stage("v3")
			m.see(failing)
			m.verify("v2", true)
			m.wait(2 * time.Hour)
			fixture.Equal(m.t, "meanwhile", strings.HasPrefix(m.condition(v1alpha1.ConditionRolledBack), "RollbackBlocked"), true)
			m.show()
			m.wait(time.Minute)
		}, "v1", "GateFailed", "v1"},
		"a gate that does not exist is said": {"", func(*mover) {}, "", "GateMissing", "v2"},
	} {
		t.Run(name, func(t *testing.T) {
			m := playMoves(t, followsStaging+updatesImage+"allowRollback: {for: 1h, whenFailed: verified}, "+c.rules, func(m *mover) { m.stage("v1", "v2"); c.script(m) })
			fixture.Equal(t, "written", strings.Join(m.written, " "), strings.TrimSpace("v1 v2 "+c.written))
			fixture.Equal(t, "the revision", m.status.Revision, c.final)
			if got := m.condition(v1alpha1.ConditionRolledBack); !strings.HasPrefix(got, c.rolledBack) {
				t.Errorf("RolledBack is %q, want %q", got, c.rolledBack)
			}
		})
	}
}

func TestWhenUpdatesAreWritten(t *testing.T) {
	const plain = `updates: [{object: {apiVersion: v1, kind: ConfigMap, name: app}, field: data.lit, value: "yes"}], `
	see := func(m *mover, targets ...evaluator.Selection) {
		for _, target := range targets {
			m.see(target)
			m.wait(time.Minute)
		}
	}
	for name, c := range map[string]struct {
		spec             string
		script           func(*mover)
		written, updated string
	}{
		"not while it is closed":        {updatesImage + "revision: v1", func(m *mover) { see(m, dark) }, "", "NotOpen"},
		"once for a revision":           {updatesImage + "revision: v1", func(m *mover) { see(m, lit, dark, lit); m.restart(lit); see(m, lit) }, "v1", "Written: all updates have been written for v1"},
		"though another came between":   {updatesImage + "revision: v1", func(m *mover) { see(m, lit, dark); m.promote("v2"); m.promote("v1"); see(m, lit) }, "v1", "Written"},
		"for each opening, without one": {plain, func(m *mover) { see(m, lit, dark, lit); m.restart(lit); see(m, lit) }, "yes yes", "Written"},
		"for an override":               {updatesImage + "revision: v1, override: {state: Opened}", func(m *mover) { see(m, dark) }, "v1", "Written"},
		"not after it has closed":       {updatesImage + "revision: v1", func(m *mover) { m.refusesUpdates = true; see(m, lit, dark); m.refusesUpdates = false; see(m, dark) }, "", "NotOpen: the gate has closed before"},
		"nor while a new owner loads": {updatesImage + "revision: v1", func(m *mover) {
			m.refusesUpdates = true
			see(m, lit)
			m.refusesUpdates = false
			m.restart(loading)
			m.wait(time.Minute)
		}, "", "Writing"},
		"nor on unconfirmed evidence": {updatesImage + "revision: v1", func(m *mover) {
			m.refusesUpdates = true
			see(m, lit)
			m.refusesUpdates, m.unconfirmed = false, true
			see(m, lit)
		}, "", "Writing"},
		"but by the next owner": {updatesImage + "revision: v1", func(m *mover) {
			m.refusesUpdates = true
			see(m, lit)
			m.refusesUpdates = false
			m.restart(lit)
			m.work()
		}, "v1", "Written"},
		"a value that cannot be made": {strings.Replace(updatesImage, "revision", "params.absent", 1) + "revision: v1", func(m *mover) { see(m, lit) }, "", "WriteFailed: spec.updates[0].value"},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, onLamp+c.spec, func(w *world) {
				m := &mover{world: w, rules: onLamp + updatesImage}
				c.script(m)
				fixture.Equal(t, "written", strings.Join(m.written, " "), c.written)
				if got := m.condition(v1alpha1.ConditionUpdated); !strings.HasPrefix(got, c.updated) {
					t.Errorf("Updated is %q, want %q", got, c.updated)
				}
			})
		})
	}
}
