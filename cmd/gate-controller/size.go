package main

import (
	"errors"

	"k8s.io/apimachinery/pkg/api/resource"

	"gate.sh/controller/internal/evidence/budget"
)

// size is a flag for a number of bytes.
type size int

const minSize, maxSize = 64 << 10, 1 << 40

func (s *size) Set(text string) error {
	quantity, err := resource.ParseQuantity(text)
	if err != nil || quantity.CmpInt64(minSize) < 0 || quantity.CmpInt64(maxSize) > 0 {
		return errors.New("want a size from 64Ki to 1Ti, such as 128Mi")
	}
	*s = size(quantity.Value())
	return nil
}

func (s *size) String() string { return budget.Bytes(int(*s)) }

func (*size) Type() string { return "size" }
