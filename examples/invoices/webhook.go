package main

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"

	"github.com/assay/assay"
	"github.com/assay/assay/job"
)

func sign(secret string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return hex.EncodeToString(mac.Sum(nil))
}

// webhook acknowledges a signed order only once it is stored, so the sender
// tries again after any failure. A repeat is acknowledged and changes nothing.
func webhook(secret string, invoices *job.Job[Order, bool]) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
		if err != nil || !hmac.Equal([]byte(r.Header.Get("X-Signature")), []byte(sign(secret, body))) {
			http.Error(w, "the signature does not match", http.StatusUnauthorized)
			return
		}
		var order Order
		if err := json.Unmarshal(body, &order); err != nil {
			http.Error(w, "the body is not an order", http.StatusBadRequest)
			return
		}
		switch _, err := invoices.Submit(r.Context(), order.ID, order, nil); assay.KindOf(err) {
		case "":
			w.WriteHeader(http.StatusAccepted)
		case assay.KindInvalidInput, assay.KindConflict:
			http.Error(w, "the order has no id, or is known with other content", http.StatusUnprocessableEntity)
		default:
			http.Error(w, "the order is not stored: send it again", http.StatusServiceUnavailable)
		}
	}
}

// deliver is the shop's end of the webhook.
func deliver(ctx context.Context, url, secret string, order Order) error {
	body, err := json.Marshal(order)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("X-Signature", sign(secret, body))
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusAccepted {
		return assay.Errorf(assay.StatusKind(resp.StatusCode), "the webhook answered %s", resp.Status)
	}
	return nil
}
