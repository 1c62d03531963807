# Open once someone has approved this revision. Say who may, and then approve as one of them:
#
#   kubectl create rolebinding approvers --clusterrole=gate-approver --group=sre
#   kubectl gate approve manual-approval --revision 2.1.0 --comment "checked the dashboards"
#
# An approval names the revision and the spec, so it does not carry over to the next version.
# The lock keeps those who may edit the gate from editing the condition away. Creating
# a locked gate takes the RBAC verb configure, which a cluster administrator has.
# Set later revisions with "kubectl gate promote". Whoever does so cannot approve them.
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata:
  name: manual-approval
  labels: {gate.sh/locked: "true"}
spec:
  revision: 2.1.0
  when:
    - approval: {groups: [sre], expireAfter: 7d}
