// This program uses retry and breaker alone. scripts/check-install builds it
// outside the checkout, and checks that it links no third-party code.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/breaker"
	"github.com/assay/assay/retry"
)

func main() {
	b, err := breaker.New(nil)
	if err != nil {
		log.Fatal(err)
	}
	calls := 0
	flaky := func(_ context.Context, text string) (string, error) {
		if calls++; calls == 1 {
			return "", assay.Errorf(assay.KindServer, "the connection broke")
		}
		return text, nil
	}
	guarded := retry.Stage(&retry.Policy{Delay: time.Millisecond}, breaker.Stage(b, flaky))
	text, err := guarded(context.Background(), "answered")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(text, "after", calls, "calls")
}
