package actions

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"gate.sh/controller/internal/gate"
	"gate.sh/controller/pkg/queue"
)

// TaskHandler is an action that makes the writes which a verdict asks for.
type TaskHandler interface {
	Action
	// SetTasks must not block. It replaces a gate's tasks, and nil withdraws them.
	SetTasks(types.NamespacedName, *gate.Tasks)
	// WakeGates has each gate that has tasks evaluated again.
	WakeGates()
}

const (
	// A task is tried again soon at first, since the API server's policies may be a moment behind the gate's status.
	firstRetry, lastRetry = 10 * time.Millisecond, 30 * time.Second
	// QuietFailures is how many attempts may fail before the gate's status tells of it.
	QuietFailures = 4
	// attemptTimeout covers all requests of one attempt.
	attemptTimeout = 30 * time.Second
	// So many attempts may be under way.
	maxAttempts, maxAttemptsPerNamespace = 256, 8
)

// ErrOutdated ends an attempt whose task no longer holds. The gate's next step says what is left to do.
var ErrOutdated = errors.New("the gate has changed since its verdict")

// Attempt is one try at a gate's tasks.
type Attempt struct {
	Key types.NamespacedName
	*gate.Tasks
	// Failures counts the earlier ones at the same tasks.
	Failures int
	queue    *TaskQueue
}

// Holds reports whether the gate's latest verdict still asks for the same. Ask it just before each write.
func (a Attempt) Holds() bool {
	a.queue.mu.Lock()
	defer a.queue.mu.Unlock()
	j := a.queue.jobs[a.Key]
	return j != nil && sameTasks(j.tasks, a.Tasks) && j.tasks.Lasts(time.Now())
}

func sameTasks(a, b *gate.Tasks) bool {
	return a.UID == b.UID && a.Generation == b.Generation && a.Revision == b.Revision && a.Since.Equal(b.Since)
}

// TaskQueue has one action's tasks, and tries each gate's until they are done or withdrawn.
type TaskQueue struct {
	queue *queue.Queue
	mu    sync.Mutex
	jobs  map[types.NamespacedName]*job
}

type job struct {
	tasks     *gate.Tasks
	failures  int
	notBefore time.Time
}

// NewTaskQueue returns an empty one.
func NewTaskQueue() *TaskQueue {
	return &TaskQueue{queue: queue.New(queue.Options{Limit: queue.NewNamespaceLimit(maxAttemptsPerNamespace)}), jobs: map[types.NamespacedName]*job{}}
}

// Set is as TaskHandler.SetTasks. New tasks wait until notBefore, and the same ones keep their backoff.
func (q *TaskQueue) Set(key types.NamespacedName, tasks *gate.Tasks, notBefore time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch j := q.jobs[key]; {
	case tasks == nil:
		delete(q.jobs, key)
		q.queue.WakeAt(key, time.Time{})
		return
	case j != nil && sameTasks(j.tasks, tasks):
		j.tasks = tasks
	default:
		q.jobs[key] = &job{tasks: tasks, notBefore: notBefore}
	}
	q.queue.Add(key)
}

// WakeGates is as in TaskHandler.
func (q *TaskQueue) WakeGates() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, j := range q.jobs {
		j.tasks.Wake()
	}
}

// Run makes attempts until ctx ends, one at a time for each gate.
func (q *TaskQueue) Run(ctx context.Context, try func(context.Context, Attempt) error) {
	var running sync.WaitGroup
	defer running.Wait()
	context.AfterFunc(ctx, q.queue.ShutDown)
	slots := make(chan struct{}, maxAttempts)
	for key, ok := q.queue.Get(); ok; key, ok = q.queue.Get() {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			q.process(ctx, key, try)
			q.queue.Done(key, false)
		})
	}
}

func (q *TaskQueue) process(ctx context.Context, key types.NamespacedName, try func(context.Context, Attempt) error) {
	j, attempt := q.due(key)
	if j == nil || ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	err := try(ctx, attempt)
	q.mu.Lock()
	defer q.mu.Unlock()
	if err == nil || q.jobs[key] != j {
		return
	}
	delay := wait.Jitter(min(firstRetry<<min(j.failures, 16), lastRetry), 0.1)
	if errors.Is(err, ErrOutdated) {
		q.queue.WakeAt(key, time.Now().Add(max(delay, time.Second))) // in case no step comes
		return
	}
	j.failures, j.notBefore = j.failures+1, time.Now().Add(delay)
	q.queue.WakeAt(key, j.notBefore)
}

// due is nil if there is nothing to try now.
func (q *TaskQueue) due(key types.NamespacedName) (*job, Attempt) {
	q.mu.Lock()
	defer q.mu.Unlock()
	j, now := q.jobs[key], time.Now()
	if j == nil || !j.tasks.Lasts(now) {
		return nil, Attempt{}
	} else if now.Before(j.notBefore) {
		q.queue.WakeAt(key, j.notBefore)
		return nil, Attempt{}
	}
	return j, Attempt{key, j.tasks, j.failures, q}
}
