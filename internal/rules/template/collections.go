package template

import (
	"errors"
	"fmt"
	"slices"

	"gate.sh/controller/internal/rules/value"
)

func coalesce(_ *run, a []any) (any, error) {
	for _, v := range a {
		if isTrue, err := truthy(v); isTrue || err != nil {
			return v, err
		}
	}
	return nil, nil
}

func fallback(_ *run, a []any) (any, error) {
	if isTrue, err := truthy(a[1]); isTrue || err != nil {
		return a[1], err
	}
	return a[0], nil
}

func ternary(_ *run, a []any) (any, error) {
	switch a[2] {
	case true:
		return a[0], nil
	case false:
		return a[1], nil
	}
	return nil, fmt.Errorf("want true or false, found %s", value.Describe(a[2]))
}

func not(_ *run, a []any) (any, error) {
	isTrue, err := truthy(a[0])
	return !isTrue, err
}

// key reads a key, and charges for it: a long one takes long to look up.
func (r *run) key(v any) (string, error) {
	text, err := asText(v)
	if err != nil {
		return "", err
	}
	return text, r.budget.SpendBytes(len(text))
}

func dig(r *run, a []any) (any, error) {
	v, otherwise := a[len(a)-1], a[len(a)-2]
	for _, arg := range a[:len(a)-2] {
		key, err := r.key(arg)
		if err != nil {
			return nil, err
		}
		v, err = r.entry(v, key)
		if errors.Is(err, ErrMissing) || err == nil && v == nil {
			return otherwise, nil
		} else if err != nil {
			return nil, err
		}
	}
	return v, nil
}

func index(r *run, a []any) (any, error) {
	v := a[0]
	for _, arg := range a[1:] {
		if list, ok := v.([]any); ok {
			i, err := asInt(arg)
			if err != nil || i < 0 || i >= int64(len(list)) {
				return nil, fmt.Errorf("%w %s", ErrNoElement, value.Describe(arg))
			}
			v = list[i]
			continue
		}
		key, err := r.key(arg)
		if err != nil {
			return nil, err
		}
		v, err = r.entry(v, key)
		if errors.Is(err, ErrMissing) {
			return nil, fmt.Errorf("%w %s", err, value.Quote(key))
		} else if err != nil {
			return nil, err
		}
	}
	return v, nil
}

func hasKey(r *run, a []any) (any, error) {
	key, err := r.key(a[1])
	if err != nil {
		return nil, err
	}
	_, err = r.entry(a[0], key)
	if errors.Is(err, ErrMissing) {
		return false, nil
	}
	return true, err
}

func end(v any, last bool) (any, error) {
	list, err := asList(v)
	switch {
	case err != nil:
		return nil, err
	case len(list) == 0:
		return nil, errors.New("the list is empty")
	case last:
		return list[len(list)-1], nil
	}
	return list[0], nil
}

func dict(_ *run, a []any) (any, error) {
	if len(a)%2 != 0 {
		return nil, errors.New("want pairs of a key and a value")
	}
	entries := map[string]any{}
	for pair := range slices.Chunk(a, 2) {
		key, err := asText(pair[0])
		if err != nil {
			return nil, err
		}
		entries[key] = pair[1]
	}
	return entries, nil
}

func has(_ *run, a []any) (any, error) {
	list, err := asList(a[1])
	return slices.ContainsFunc(list, func(element any) bool {
		same, _ := equals(a[0], element)
		return same
	}), err
}
