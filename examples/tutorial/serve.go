package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/review"
	"github.com/assay/assay/review/pages"
)

func (a *app) serve(ctx context.Context) error {
	data, err := os.ReadFile(a.path("calibration.json"))
	if err != nil {
		return fmt.Errorf("run the step calibrate first: %w", err)
	}
	cal, err := extract.ParseCalibration(data)
	if err != nil {
		return err
	}
	invoices, err := extract.New[Invoice](a.model, &extract.Options{Lean: true, Calibration: cal})
	if err != nil {
		return err
	}

	store, err := sqlite.Open(ctx, a.path("invoices.db"), nil)
	if err != nil {
		return err
	}
	defer store.Close()
	queue, err := review.New(store, "invoices", invoices, a.book, nil)
	if err != nil {
		return err
	}
	screens, err := pages.New(queue.Desk, a.user, &pages.Options{Render: a.files.Render})
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/review/", screens)
	mux.HandleFunc("PUT /invoices/{key}", func(w http.ResponseWriter, r *http.Request) {
		if state, err := a.receive(r, queue); assay.Temporary(err) {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		} else {
			_, _ = fmt.Fprintln(w, state)
		}
	})

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", a.addr)
	if err != nil {
		return err
	}
	a.password = cmp.Or(a.password, rand.Text())
	a.log.Printf("Review at http://%s/review/ with any name and the password %s", listener.Addr(), a.password)
	server := &http.Server{Handler: a.signedIn(mux), ReadHeaderTimeout: 10 * time.Second}
	var serving sync.WaitGroup
	defer serving.Wait()
	serving.Go(func() { _ = server.Serve(listener) }) // It ends when the server is closed.
	return errors.Join(queue.Run(ctx), server.Close())
}

func (a *app) receive(r *http.Request, queue *review.Queue[Invoice]) (review.State, error) {
	file, err := a.files.Load(r.PathValue("key"), r.Body)
	if err != nil {
		return "", err
	}
	doc, err := a.files.Read(r.Context(), file)
	if err != nil {
		return "", err
	}
	item, err := queue.Add(r.Context(), file.Name, doc, &file)
	return item.State, err
}

func (a *app) book(_ context.Context, key string, invoice Invoice) error {
	a.log.Printf("booked %q: %s", key, invoice.Total)
	return nil
}

// user stands for your own authentication.
func (a *app) user(r *http.Request) (string, error) {
	name, password, _ := r.BasicAuth()
	if name == "" || subtle.ConstantTimeCompare([]byte(password), []byte(a.password)) != 1 {
		return "", errors.New("give a name and the password that the program has printed")
	}
	return name, nil
}

func (a *app) signedIn(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := a.user(r); err != nil {
			w.Header().Set("WWW-Authenticate", `Basic realm="invoices"`)
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
