package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/internal/plugin/change"
)

const (
	maxFormBytes  = 64 << 10
	actionTimeout = 30 * time.Second
)

// confirmation says what an action will do, and asks for what it needs. It is never updated under the person's hands.
type confirmation struct {
	Heading, Gate string
	// Address is where the form goes, and Back is the gate's page.
	Address, Back string
	// Refusal is why the last try has changed nothing. Done is what it has changed, with Notes.
	Refusal, Done string
	Notes         []string

	// CanSend is false if the action does not suit the gate, or the user lacks something.
	CanSend bool
	Seen    url.Values
	Effects []string
	Input   input
	// TextLabel is empty if the action takes no text.
	TextLabel                        string
	NeedsText, AsksRevision, IsRisky bool
	Revisions                        []string
	Durations                        []duration
	ShowsEvidence                    bool
	Approval                         *approval
}

func (c *Console) confirm(w http.ResponseWriter, r *http.Request) {
	c.serveConfirmation(w, r, http.StatusOK, confirmation{})
}

// serveConfirmation goes by the gate as it is now.
func (c *Console) serveConfirmation(w http.ResponseWriter, r *http.Request, code int, last confirmation) {
	a := actionNamed(r.PathValue("action"))
	if a == nil || r.URL.Query().Has("cluster") {
		http.NotFound(w, r)
		return
	}
	screen[*confirmation]{c, "action", func(v *visit) (*confirmation, error) { return v.buildConfirmation(a, last) }}.serve(w, r, code)
}

func (v *visit) buildConfirmation(a *action, c confirmation) (*confirmation, error) {
	q := queryOf(v.request)
	c.Heading, c.Gate, c.Back, c.Address = a.label, q.String(), gatePath(q), gatePath(q)+"/"+a.name
	g, err := v.findGate()
	if g == nil || c.Done != "" {
		return &c, err
	}
	if query := v.request.URL.Query(); query.Has("uid") && c.Refusal == "" {
		if err := seenIn(query).Check(&g.Gate); err != nil {
			c.Refusal = describeRefusal(err)
		}
	}
	if !a.suits(g) {
		c.will("That does not apply to the gate as it is now.")
	} else if lack := a.lack(v, g); lack != "" {
		c.will("%s", lack)
	} else {
		c.CanSend, c.Seen = true, seenValues(change.SeenOf(&g.Gate))
		a.describe(&c, g)
	}
	if c.ShowsEvidence {
		c.Approval, err = v.approvalOf(g)
	}
	return &c, err
}

// act reads the gate from the API server, and not from the watches, which may be behind.
func (c *Console) act(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	a, q := actionNamed(r.PathValue("action")), queryOf(r)
	if a == nil || !isLegal(q) || r.URL.Query().Has("cluster") {
		http.NotFound(w, r)
		return
	} else if err := r.ParseForm(); err != nil {
		http.Error(w, "The form cannot be read: "+err.Error(), http.StatusBadRequest)
		return
	}
	form := r.PostForm
	result := confirmation{Input: input{
		Text: strings.TrimSpace(strings.ReplaceAll(form.Get("text"), "\r\n", "\n")), Revision: strings.TrimSpace(form.Get("revision")),
		Lasts: form.Get("lasts"), Force: form.Has("force"), KeepsClosing: form.Has("keep"),
	}}
	changes := change.Client{Dynamic: c.client, Seen: seenIn(form), Note: func(text string) { result.Notes = append(result.Notes, text) }}
	// A person who leaves the page must not cut a change short.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), actionTimeout)
	defer cancel()
	done, err := a.run(ctx, order{result.Input, changes, inspect.NewFinder(c.client, c.opts.Contexts), types.NamespacedName{Namespace: q.Namespace, Name: q.Name}})
	code := http.StatusOK
	if err != nil {
		code, result.Refusal = http.StatusConflict, describeRefusal(err)
	} else {
		result.Done = done + "."
	}
	c.serveConfirmation(w, r, code, result)
}

func describeRefusal(err error) string {
	answer, isAnswer := errors.AsType[*apierrors.StatusError](err)
	_, isCutOff := errors.AsType[*url.Error](err)
	if outdated, ok := errors.AsType[change.OutdatedError](err); ok {
		return "The gate has changed since you saw it: " + outdated.Error() + ". Nothing has been done. Read this again before you go on."
	} else if apierrors.IsUnauthorized(err) {
		return "Nothing has been done: the cluster does not accept your credentials. Log in again."
	} else if isCutOff || isAnswer && answer.ErrStatus.Code >= http.StatusInternalServerError {
		return "This may or may not have been done: " + cause(err) + ". Look at the gate before you try again."
	}
	return "Nothing has been done: " + err.Error() + "."
}
