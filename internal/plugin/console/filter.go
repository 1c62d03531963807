package console

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// filter is the query of a page's address.
type filter struct {
	url.Values
	path string
	// terms are the words of the search, in lower case.
	terms []string
}

func filterOf(u *url.URL) filter {
	return filter{u.Query(), u.EscapedPath(), strings.Fields(strings.ToLower(u.Query().Get("q")))}
}

// With is the page's address with one value changed, or removed if it is "". It leads to the first page of a long list.
func (f filter) With(name, value string) string {
	query := maps.Clone(f.Values)
	query.Del("page")
	query.Set(name, value)
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return strings.TrimSuffix(f.path+"?"+query.Encode(), "?")
}

// At is the address of a screen, for the same namespace.
func (f filter) At(path string) string { return f.at(path).With("page", "") }

func (f filter) at(path string) filter {
	return filter{Values: url.Values{"namespace": {f.Get("namespace")}}, path: path}
}

// IsNarrowed reports whether the search or a chip may hide something.
func (f filter) IsNarrowed() bool {
	return len(f.terms) > 0 || f.Get("state") != "" || f.Get("type") != ""
}

// finds reports whether each word of the search is in one of the texts.
func (f filter) finds(texts ...string) bool {
	return !slices.ContainsFunc(f.terms, func(term string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), term) })
	})
}

// chip is a filter that one click sets or clears.
type chip struct {
	Name, Address string
	Count         int
	IsSet         bool
}

// chips has one for each name that is counted or set.
func chips[Name ~string](f filter, parameter string, order []Name, counts map[Name]int) (all []chip) {
	for _, name := range order {
		c := chip{Name: string(name), Address: f.With(parameter, string(name)), Count: counts[name], IsSet: f.Get(parameter) == string(name)}
		if c.IsSet {
			c.Address = f.With(parameter, "")
		}
		if c.IsSet || c.Count > 0 {
			all = append(all, c)
		}
	}
	return all
}

// pager leads to the other parts of a long list.
type pager struct {
	First, Last, Total int
	Previous, Next     string
}

// paginate gives the part of a list that the address asks for. A part ends once its weights reach the limit.
func paginate[T any](f filter, all []T, limit int, weigh func(T) int) ([]T, pager) {
	wanted, _ := strconv.Atoi(f.Get("page")) // anything else is the first
	start, end, number := 0, 0, 0
	for number < max(wanted, 1) && end < len(all) {
		start, number = end, number+1
		for weight := 0; end < len(all) && weight < limit; end++ {
			weight += weigh(all[end])
		}
	}
	p := pager{First: start + 1, Last: end, Total: len(all)}
	if number > 1 {
		p.Previous = f.With("page", strconv.Itoa(number-1))
	}
	if end < len(all) {
		p.Next = f.With("page", strconv.Itoa(number+1))
	}
	return all[start:end], p
}

func one[T any](T) int { return 1 }
