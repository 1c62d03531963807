# Flagger: pkg/apis/flagger/v1beta1/status.go, pkg/controller/scheduler.go
- group: flagger.app
  kinds: [Canary]
  message: the phase Initialized or Succeeded for the spec that it last applied, and it not to be suspended
  # A suspended Canary keeps its phase whatever happens to its target.
  ready: >-
    field("status.phase") in ["Initialized", "Succeeded"] && !field("spec.suspend", false) &&
    (field("status.phase") == "Initialized" && field("status.lastPromotedSpec") == "" || field("status.lastAppliedSpec") == field("status.lastPromotedSpec"))
  failed: field("status.phase") == "Failed" && !field("spec.suspend", false)
  show: ["status.conditions[type=Promoted].message"]
