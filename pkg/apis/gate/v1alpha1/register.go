// Package v1alpha1 has the types of the gate.sh/v1alpha1 API. The CRDs are generated from them.
//
// +kubebuilder:object:generate=true
// +groupName=gate.sh
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The names under which the API is served.
const (
	Group               = "gate.sh"
	Version             = "v1alpha1"
	GateKind            = "Gate"
	ClusterGateKind     = "ClusterGate"
	GateResource        = "gates"
	ClusterGateResource = "clustergates"

	PrometheusSourceKind = "PrometheusSource"
	GateClassKind        = "GateClass"
	GateClassResource    = "gateclasses"
	GateApprovalKind     = "GateApproval"
	GateApprovalResource = "gateapprovals"
	GateRecordKind       = "GateRecord"
	GateRecordResource   = "gaterecords"

	RemoteClusterKind     = "RemoteCluster"
	RemoteClusterResource = "remoteclusters"

	GateNotifierKind            = "GateNotifier"
	ClusterGateNotifierKind     = "ClusterGateNotifier"
	GateNotifierResource        = "gatenotifiers"
	ClusterGateNotifierResource = "clustergatenotifiers"
)

// LockedLabel, set to "true" on a gate, has a policy ask for more rights than update for most changes to it.
const LockedLabel = "gate.sh/locked"

// GroupVersion is the group and version of all kinds.
var GroupVersion = schema.GroupVersion{Group: Group, Version: Version}

// AddToScheme registers the kinds and their lists.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &Gate{}, &GateList{}, &ClusterGate{}, &ClusterGateList{}, &PrometheusSource{}, &PrometheusSourceList{})
	s.AddKnownTypes(GroupVersion, &GateClass{}, &GateClassList{}, &GateApproval{}, &GateApprovalList{}, &GateRecord{}, &GateRecordList{})
	s.AddKnownTypes(GroupVersion, &GateNotifier{}, &GateNotifierList{}, &ClusterGateNotifier{}, &ClusterGateNotifierList{}, &RemoteCluster{}, &RemoteClusterList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}

// IsGate reports whether kind is Gate or ClusterGate.
func IsGate(kind schema.GroupKind) bool {
	return kind.Group == Group && (kind.Kind == GateKind || kind.Kind == ClusterGateKind)
}

// KindFor returns the kind of a gate in namespace: ClusterGate if it is empty, else Gate.
func KindFor(namespace string) schema.GroupVersionKind {
	if namespace == "" {
		return GroupVersion.WithKind(ClusterGateKind)
	}
	return GroupVersion.WithKind(GateKind)
}

// ResourceFor is KindFor for resources.
func ResourceFor(namespace string) schema.GroupVersionResource {
	if namespace == "" {
		return GroupVersion.WithResource(ClusterGateResource)
	}
	return GroupVersion.WithResource(GateResource)
}

// IsNotifier reports whether kind is GateNotifier or ClusterGateNotifier.
func IsNotifier(kind schema.GroupKind) bool {
	return kind.Group == Group && (kind.Kind == GateNotifierKind || kind.Kind == ClusterGateNotifierKind)
}

// NotifierKindFor is KindFor for notifiers.
func NotifierKindFor(namespace string) schema.GroupVersionKind {
	if namespace == "" {
		return GroupVersion.WithKind(ClusterGateNotifierKind)
	}
	return GroupVersion.WithKind(GateNotifierKind)
}

// NotifierResourceFor is ResourceFor for notifiers.
func NotifierResourceFor(namespace string) schema.GroupVersionResource {
	if namespace == "" {
		return GroupVersion.WithResource(ClusterGateNotifierResource)
	}
	return GroupVersion.WithResource(GateNotifierResource)
}
