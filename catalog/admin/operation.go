package admin

import (
	"io"
	"iter"
	"mime"
	"net/http"
	"reflect"
	"time"

	"github.com/assay/assay/internal/web"
)

// Sizes of a list's page.
const (
	pageSize    = 50
	maxPageSize = 500
)

// operation is a route of an API, with all that its description needs.
type operation struct {
	route, id, summary string
	// params are the query parameters, each as "name: meaning".
	params []string
	// in and out are the types of the bodies. For an answer that is not JSON, media is set instead of out.
	in, out reflect.Type
	media   string
	handle  web.Handler
}

// none is the body of a request or answer that has none, and upload that of a
// request that is a file, which the handler reads itself.
type (
	none   struct{}
	upload struct{}
)

// op makes an operation of a function from a JSON request to a JSON answer.
func op[In, Out any](route, id, summary string, fn func(*http.Request, In) (Out, error), params ...string) operation {
	o := operation{
		route: route, id: id, summary: summary, params: params,
		in: reflect.TypeFor[In](), out: reflect.TypeFor[Out](),
	}
	o.handle = func(w http.ResponseWriter, r *http.Request) error {
		var in In
		if o.in != reflect.TypeFor[none]() && o.in != reflect.TypeFor[upload]() {
			if err := web.Decode(r, &in); err != nil {
				return err
			}
		}
		out, err := fn(r, in)
		if err != nil {
			return err
		}
		if o.out == reflect.TypeFor[none]() {
			w.WriteHeader(http.StatusNoContent)
			return nil
		}
		return web.JSON(w, http.StatusOK, out)
	}
	return o
}

// download makes an operation that answers with a file, named after the path's
// {name} and suffix.
func download(route, id, summary, media, suffix string, write func(*http.Request, io.Writer) error) operation {
	handle := func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Content-Type", media)
		named := map[string]string{"filename": r.PathValue("name") + suffix}
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", named))
		out := &watchedWriter{Writer: w}
		err := write(r, out)
		if err != nil && out.used {
			// It is too late for a status. A broken connection keeps half a file from passing as whole.
			_ = http.NewResponseController(w).SetWriteDeadline(time.Unix(1, 0))
		}
		return err
	}
	return operation{route: route, id: id, summary: summary, media: media, handle: handle}
}

type watchedWriter struct {
	io.Writer
	used bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.used = true
	return w.Writer.Write(p)
}

// list is one page of a listing.
type list[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty" doc:"Pass it as the parameter after to get the next page. The last page has none."`
}

// The parameters of every paged listing.
const (
	afterParam = "after: The member next of the previous page."
	limitParam = "limit: The size of a page, from 1 to 500. The default is 50."
)

// whole returns a listing that has no further pages.
func whole[T any](items []T, err error) (list[T], error) {
	return list[T]{Items: append([]T{}, items...)}, err
}

// paged reads the page that r asks for. items gets its cursor and its limit.
func paged[T any](
	r *http.Request, items func(after string, limit int) iter.Seq2[T, error], cursor func(T) string,
) (list[T], error) {
	size, err := web.Limit(r, pageSize, maxPageSize)
	if err != nil {
		return list[T]{}, err
	}
	page, err := whole(web.Collect(items(param(r, "after"), size+1)))
	if len(page.Items) > size {
		page.Items = page.Items[:size]
		page.Next = cursor(page.Items[size-1])
	}
	return page, err
}

// flag reads a query parameter that is true or false.
func flag(r *http.Request, name string) (bool, error) {
	switch param(r, name) {
	case "true":
		return true, nil
	case "", "false":
		return false, nil
	}
	return false, invalidf("%s must be true or false", name)
}
