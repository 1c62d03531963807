- name: a Canary in the phase Initialized
  want: ready
  object: {apiVersion: flagger.app/v1beta1, kind: Canary, status: {phase: Initialized}}
- name: a Canary in the phase Succeeded
  want: ready
  object: {apiVersion: flagger.app/v1beta1, kind: Canary, status: {phase: Succeeded}}
- name: a Canary in the phase Progressing
  want: waiting
  object: {apiVersion: flagger.app/v1beta1, kind: Canary, status: {phase: Progressing}}
- name: a Canary in the phase WaitingPromotion
  want: waiting
  object: {apiVersion: flagger.app/v1beta1, kind: Canary, status: {phase: WaitingPromotion}}
- name: a Canary in the phase Finalising
  want: waiting
  object: {apiVersion: flagger.app/v1beta1, kind: Canary, status: {phase: Finalising}}
- name: a Canary in the phase Failed
  want: failed
  object: {apiVersion: flagger.app/v1beta1, kind: Canary, status: {phase: Failed}}
- name: a Canary suspended after a success
  want: waiting
  object: {apiVersion: flagger.app/v1beta1, kind: Canary, spec: {suspend: true}, status: {phase: Succeeded}}
- name: a Canary suspended after a failure
  want: waiting
  object: {apiVersion: flagger.app/v1beta1, kind: Canary, spec: {suspend: true}, status: {phase: Failed}}
- name: a Canary whose success is that of an earlier spec
  want: waiting
  object: {apiVersion: flagger.app/v1beta1, kind: Canary, status: {phase: Succeeded, lastAppliedSpec: b, lastPromotedSpec: a}}
- name: a Canary that has promoted the spec that it last applied
  want: ready
  object: {apiVersion: flagger.app/v1beta1, kind: Canary, status: {phase: Succeeded, lastAppliedSpec: b, lastPromotedSpec: b}}
