package notify

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

// maxNotifiers is for each namespace, and for ClusterGateNotifiers. The oldest count.
const maxNotifiers = 16

var errTooMany = fmt.Errorf("only the oldest %d notifiers of a namespace, or of the cluster, send anything: delete another", maxNotifiers)

// notifier is what this replica knows of one. Dispatcher.mu protects all of it.
type notifier struct {
	key     types.NamespacedName
	uid     string
	created time.Time

	// These are as the cache last had them, or as this replica has written them since.
	resourceVersion, testID string
	generation              int64
	stored                  v1alpha1.NotifierStatus
	// settings is nil while the notifier cannot be used, and invalid then says why.
	settings *settings
	invalid  error

	terms  map[*actions.Shard]*term
	outbox outbox
	// sender is nil until the notifier can be used.
	sender *sender
	unsaved
}

func (n *notifier) ready() metav1.Condition {
	return *cmp.Or(meta.FindStatusCondition(n.stored.Conditions, v1alpha1.ConditionReady), &metav1.Condition{})
}

func compareAges(a, b *notifier) int {
	return cmp.Or(a.created.Compare(b.created), cmp.Compare(a.key.Name, b.key.Name))
}

// find returns nil if there is none.
func (d *Dispatcher) find(key types.NamespacedName) *notifier {
	all := d.notifiers[key.Namespace]
	if at := slices.IndexFunc(all, func(n *notifier) bool { return n.key == key }); at >= 0 {
		return all[at]
	}
	return nil
}

// syncAll is for changes that no event has told of.
func (d *Dispatcher) syncAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, key := range d.cache.keys() {
		d.queue.Add(key)
	}
	for _, all := range d.notifiers {
		for _, n := range all {
			d.queue.Add(n.key)
		}
	}
}

// load brings a notifier up to date with the cache. It returns a sender if one is to be started.
func (d *Dispatcher) load(key types.NamespacedName) *sender {
	d.mu.Lock()
	defer d.mu.Unlock()
	cached, n := d.cache.get(key), d.find(key)
	var content gjson.Result
	if cached != nil {
		content = gjson.Parse(cached.JSON())
	}
	if n != nil && n.uid != content.Get("metadata.uid").Str {
		d.remove(n)
		n = nil
	}
	if cached == nil {
		return nil
	}
	if n == nil {
		n = &notifier{key: key, uid: strings.Clone(content.Get("metadata.uid").Str), created: content.Get("metadata.creationTimestamp").Time()}
		d.insert(n)
	}
	d.update(n, cached, content)
	if n.sender != nil {
		n.sender.wake.Notify()
	} else if n.settings != nil {
		return newSender(d, n)
	}
	return nil
}

func (d *Dispatcher) setSender(s *sender) {
	d.mu.Lock()
	defer d.mu.Unlock()
	s.notifier.sender = s
	s.wake.Notify()
}

func (d *Dispatcher) update(n *notifier, cached *object.Object, content gjson.Result) {
	test := content.Get(`metadata.annotations.gate\.sh/test`).Str
	n.testID = strings.Clone(test[:min(len(test), maxTestID)])
	if order, err := resourceversion.CompareResourceVersion(n.resourceVersion, cached.ResourceVersion()); err != nil || order < 0 {
		n.resourceVersion, n.stored = cached.ResourceVersion(), v1alpha1.NotifierStatus{}
		_ = json.Unmarshal([]byte(content.Get("status").Raw), &n.stored) // what is unreadable is none
	}
	generation := content.Get("metadata.generation").Int()
	switch {
	case slices.Index(d.notifiers[n.key.Namespace], n) >= maxNotifiers:
		n.settings, n.invalid, n.outbox, n.terms = nil, errTooMany, outbox{}, nil
	case generation != n.generation || errors.Is(n.invalid, errTooMany):
		wasUnusable := n.settings == nil
		n.settings, n.invalid = compile(content.Get("spec").Raw, n.key.Namespace, generation)
		if n.settings != nil && !n.settings.namespaces.Empty() {
			d.cache.namespaces()
		}
		for _, t := range n.terms {
			if wasUnusable {
				t.requestScans(time.Now())
			}
		}
	}
	n.generation = generation
	if n.followShards(d.shards) || n.needsScan(time.Now()) {
		d.scanWanted.Notify()
	}
}

// insert and remove also have the notifiers at the limit looked at, since one of those may cross it.
func (d *Dispatcher) insert(n *notifier) {
	all := d.notifiers[n.key.Namespace]
	at, _ := slices.BinarySearchFunc(all, n, compareAges)
	d.setNotifiers(n.key.Namespace, slices.Insert(slices.Clone(all), at, n))
}

func (d *Dispatcher) remove(n *notifier) {
	if n.sender != nil {
		n.sender.stop()
	}
	d.queue.WakeAt(n.key, time.Time{})
	d.setNotifiers(n.key.Namespace, slices.DeleteFunc(slices.Clone(d.notifiers[n.key.Namespace]), func(other *notifier) bool { return other == n }))
}

func (d *Dispatcher) setNotifiers(namespace string, all []*notifier) {
	d.notifiers[namespace] = all
	if len(all) == 0 {
		delete(d.notifiers, namespace)
	}
	for _, n := range all[min(len(all), maxNotifiers-1):min(len(all), maxNotifiers+1)] {
		d.queue.Add(n.key)
	}
}
