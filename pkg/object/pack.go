package object

import (
	"sync"
	"unsafe"

	"github.com/klauspost/compress/s2"
)

// common is text that most cached objects have much of. It lives only in memory, so it may change
// from one release to the next.
const common = `{"kind":"ConfigMap","apiVersion":"v1","metadata":{"name":"","namespace":"","uid":"","resourceVersion":"","creationTimestamp":"20",` +
	`"labels":{"app.kubernetes.io/name":""},"annotations":{"kubectl.kubernetes.io/last-applied-configuration":""}},"data":{"` +
	`{"apiVersion":"gate.sh/v1alpha1","kind":"Gate","metadata":{"creationTimestamp":"20","generation":1,"name":"","namespace":"",` +
	`"resourceVersion":"","uid":""},"spec":{"consolidation":{"count":1,"delay":"10s"},"evaluationPeriod":"1m","operation":{"operator":"And"},` +
	`"targets":[{"name":"","selector":{"apiVersion":"apps/v1","kind":"Deployment","labelSelector":{"matchLabels":{"name":"","namespace":""},` +
	`"validators":[{"matchCondition":{"status":"True","type":"Available"}},{"jsonPointer":{"pointer":"/status/","value":""}}]}]},` +
	`"status":{"conditions":[{"lastTransitionTime":"20Z","message":"all rules hold","observedGeneration":1,"reason":"GateConditionMet",` +
	`"status":"True","type":"Opened"},{"lastTransitionTime":"20Z","message":"all rules hold","observedGeneration":1,"reason":"GateConditionMet",` +
	`"status":"False","type":"Closed"},{"lastTransitionTime":"20Z","message":"all rules hold","observedGeneration":1,"reason":"GateConditionMet",` +
	`"status":"True","type":"Ready"}],"consecutiveValidEvaluations":1,"history":[{"message":"all rules hold","reason":"GateConditionMet",` +
	`"state":"Opened","time":"20Z"}],"observedGeneration":1,"specHash":"","state":"Opened","targetConditions":[{"lastTransitionTime":"20Z",` +
	`"message":"1 found, 1 valid, 1 needed","reason":"ConditionMet","status":"True","type":"Target1"}]}}` +
	`","observedGeneration":1,"reason":"GateConditionNotMet","status":"False","type":"Opened"},{"lastTransitionTime":"20Z","message":"target ` +
	`"status":"False","type":"Ready"}],"consecutiveValidEvaluations":0,"history":[{"message":"target ","reason":"GateConditionNotMet","revision":"",` +
	`"state":"Closed","time":"20Z"}],"observedGeneration":1,"passedRevisions":[{"className":"","revision":"","time":"20Z"}],"specHash":"",` +
	`"state":"Closed","targetConditions":[{"lastTransitionTime":"20Z","message":"[] is not ": found "` +
	`\n1 found, 0 valid, 1 needed","reason":"ConditionNotMet","status":"False","type":"Target1"}]}}` +
	`"status":{"blockers":[{"count":1,"message":"","name":"Target1","object":{"apiVersion":"v1","kind":"","name":"","namespace":""},` +
	`"path":"spec.targets[0]","reason":"NotReady"}],"conditions":[`

var (
	dictionary = s2.MakeDict([]byte(common), nil)
	scratch    = sync.Pool{New: func() any { return new([]byte) }}
)

// pack compresses the parts of a text. Equal texts give equal results.
func pack(parts []string) string {
	buffer := scratch.Get().(*[]byte)
	defer scratch.Put(buffer)
	text := (*buffer)[:0]
	for _, part := range parts {
		text = append(text, part...)
	}
	// The rest of the buffer takes the result.
	size := len(text)
	*buffer = append(text, make([]byte, s2.MaxEncodedLen(size))...)
	return string(dictionary.Encode((*buffer)[size:], (*buffer)[:size]))
}

// unpack uses the buffer if that is large enough.
func unpack(buffer []byte, packed string) []byte {
	if packed == "" {
		return buffer[:0]
	}
	text, err := dictionary.Decode(buffer, unsafe.Slice(unsafe.StringData(packed), len(packed)))
	if err != nil {
		panic(err) // only pack makes these
	}
	return text
}

// asString is for bytes that do not change while the string is in use.
func asString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }
