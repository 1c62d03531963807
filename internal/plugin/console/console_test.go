package console

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"gate.sh/controller/internal/testing/fixture"
)

func TestATokenFromACommandLineWorksOnce(t *testing.T) {
	a := newAccess(&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 7428})
	get := func(address string) string {
		response := httptest.NewRecorder()
		a.protect(http.NotFoundHandler()).ServeHTTP(response, httptest.NewRequest(http.MethodGet, address, nil))
		return fmt.Sprint(response.Code, " ", response.Header().Get("Location"))
	}
	fixture.Equal(t, "the first use", get(a.address(a.singleUseToken)), "303 http://127.0.0.1:7428/")
	fixture.Equal(t, "the second", get(a.address(a.singleUseToken)), "401 ")
	fixture.Equal(t, "the printed token", get("http://localhost:7428//elsewhere.test?q=a&token="+a.token), "303 http://localhost:7428/elsewhere.test?q=a")
}

func TestThePartsOfALongList(t *testing.T) {
	weights := []int{1, 1, 1, 9, 1, 1, 1, 1}
	for page, want := range map[string]string{
		"":   "[1 1 1] {1 3 8  /?page=2&q=a}",
		"2":  "[9] {4 4 8 /?page=1&q=a /?page=3&q=a}",
		"99": "[1] {8 8 8 /?page=3&q=a }",
		"-1": "[1 1 1] {1 3 8  /?page=2&q=a}",
	} {
		part, pager := paginate(filterOf(&url.URL{Path: "/", RawQuery: "q=a&page=" + page}), weights, 3, func(weight int) int { return weight })
		fixture.Equal(t, "page "+page, fmt.Sprint(part, " ", pager), want)
	}
}
