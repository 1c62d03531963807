package scripted

import (
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	k8swatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/request"

	"gate.sh/controller/internal/testing/fixture"
)

// change is one version of an object, and is encoded as a watch's event.
type change struct {
	Type   k8swatch.EventType         `json:"type"`
	Object *unstructured.Unstructured `json:"object"`
}

func (c change) matches(info *request.RequestInfo) bool {
	return resourceOf(c.Object.GetKind()) == info.Resource && (info.Namespace == "" || info.Namespace == c.Object.GetNamespace())
}

func keyOf(resource, namespace, name string) string { return resource + " " + namespace + "/" + name }

// Put creates or replaces an object, given as YAML. As under a status subresource, it keeps its status.
func (s *Server) Put(manifest string) {
	u := &unstructured.Unstructured{}
	if err := u.UnmarshalJSON(fixture.JSON(manifest)); err != nil {
		panic(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	old, exists := s.objects[keyOf(resourceOf(u.GetKind()), u.GetNamespace(), u.GetName())]
	if !exists {
		u.SetUID(types.UID("uid-" + s.version()))
		u.SetGeneration(1)
		u.SetCreationTimestamp(metav1.Now())
		s.store(k8swatch.Added, u)
		return
	}
	u.SetUID(old.Object.GetUID())
	u.SetCreationTimestamp(old.Object.GetCreationTimestamp())
	u.SetGeneration(old.Object.GetGeneration())
	if !reflect.DeepEqual(u.Object["spec"], old.Object.Object["spec"]) {
		u.SetGeneration(u.GetGeneration() + 1)
	}
	if status, ok := old.Object.Object["status"]; ok {
		u.Object["status"] = status
	}
	s.store(k8swatch.Modified, u)
}

// Delete removes an object that exists.
func (s *Server) Delete(resource, namespace, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store(k8swatch.Deleted, s.objects[keyOf(resource, namespace, name)].Object.DeepCopy())
}

// JSON returns an object that exists.
func (s *Server) JSON(resource, namespace, name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(encode(s.objects[keyOf(resource, namespace, name)].Object))
}

func (s *Server) store(what k8swatch.EventType, u *unstructured.Unstructured) {
	u.SetResourceVersion(strconv.Itoa(len(s.history) + 2))
	s.history = append(s.history, change{what, u})
	key := keyOf(resourceOf(u.GetKind()), u.GetNamespace(), u.GetName())
	s.objects[key] = change{k8swatch.Added, u}
	if what == k8swatch.Deleted {
		delete(s.objects, key)
	}
	s.broadcast()
}

func (s *Server) current(info *request.RequestInfo) (found []change) {
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		if s.objects[key].matches(info) {
			found = append(found, s.objects[key])
		}
	}
	return found
}

func (s *Server) list(info *request.RequestInfo) *http.Response {
	var list unstructured.UnstructuredList
	list.SetResourceVersion(s.version())
	for _, c := range s.current(info) {
		if info.Name == "" || info.Name == c.Object.GetName() {
			list.Items = append(list.Items, *c.Object)
		}
	}
	return respond(http.StatusOK, &list)
}

// patchStatus takes a JSON patch, and answers one that fails as the API server does.
func (s *Server) patchStatus(info *request.RequestInfo, body []byte) *http.Response {
	old, exists := s.objects[keyOf(info.Resource, info.Namespace, info.Name)]
	if !exists {
		return respond(http.StatusNotFound, failure(http.StatusNotFound))
	}
	patch, err := jsonpatch.DecodePatch(body)
	if err != nil {
		return respond(http.StatusBadRequest, failure(http.StatusBadRequest))
	}
	u := &unstructured.Unstructured{}
	switch patched, err := patch.Apply(encode(old.Object)); {
	case err != nil || u.UnmarshalJSON(patched) != nil:
		return respond(http.StatusUnprocessableEntity, failure(http.StatusUnprocessableEntity))
	case u.GetResourceVersion() != old.Object.GetResourceVersion():
		return respond(http.StatusConflict, failure(http.StatusConflict))
	}
	s.store(k8swatch.Modified, u)
	return respond(http.StatusOK, u)
}
