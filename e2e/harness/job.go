package harness

import (
	"path/filepath"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/testing/testenv"
)

// JobRun is a Job whose command the test runs, since there is no kubelet.
type JobRun struct {
	Waiter
	stored *Applied
}

// RunJob waits for a Job that has not started, and runs its command from the built programs, with its account.
func (s *Sandbox) RunJob(name string) JobRun {
	t := s.T
	t.Helper()
	var job *batchv1.Job
	Eventually(t, func() (err error) {
		job, err = s.Client.BatchV1().Jobs(s.NS).Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		return Expect(job.Status.StartTime == nil, "Job %s is an old one", name)
	})
	u := s.Parse(`{apiVersion: batch/v1, kind: Job, metadata: {name: ` + name + `}}`)
	stored := &Applied{Unstructured: u, Sandbox: s, Client: s.ClientFor(u)}
	stored.PatchStatus(`{active: 1, startTime: "2026-01-01T00:00:00Z"}`)

	pod := job.Spec.Template.Spec
	account, command := s.Account(s.NS, pod.ServiceAccountName), slices.Concat(pod.Containers[0].Command, pod.Containers[0].Args)
	account.WaitUntilAllowed("watch", "gates/release")
	return JobRun{s.StartWaiter(testenv.Command{
		Path: filepath.Join(BinDir, command[0]), Args: append(command[1:], "--namespace="+s.NS),
		Env: []string{"KUBECONFIG=" + account.OwnKubeconfig, "HOME=" + t.TempDir()},
	}), stored}
}

// Finish waits for the command, and gives the Job the status that goes with its exit code.
func (j JobRun) Finish() {
	j.t.Helper()
	Eventually(j.t, func() error { return Expect(j.Ended(), "still running:\n%s", j.Logs()) })
	if j.Wait() == nil {
		j.stored.PatchStatus(JobComplete)
	} else {
		j.stored.PatchStatus(JobFailed)
	}
}
