package v1alpha1

// RevisionAnnotation makes a Pod wait until its gates are at that revision too, or have passed it.
const RevisionAnnotation = "gate.sh/revision"
