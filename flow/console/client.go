package console

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/wire"
)

// ClientOptions configures a [Client]. The zero value works.
type ClientOptions struct {
	// Token, if set, is sent as "Authorization: Bearer TOKEN".
	Token string
	// HTTPClient sends the requests, and may add other credentials. Nil means
	// [http.DefaultClient]. A Timeout of its own would cut [Client.Follow] short.
	HTTPClient *http.Client
}

// Client calls the API of a console. It is safe for concurrent use, and repeats no
// request but that of [Client.Follow].
//
// Its errors are [*assay.Error]s with the kind that the server gave, and RetryAfter
// over a limit. One about a blueprint holds [flow.Problems].
type Client struct {
	base string
	opts ClientOptions
}

// NewClient returns a client of the console at a URL, such as "https://host.example/console".
func NewClient(baseURL string, opts *ClientOptions) (*Client, error) {
	u, err := url.Parse(baseURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "" || u.Fragment != "" {
		return nil, invalidf("the console's URL must be http or https, without a query")
	}
	o := *cmp.Or(opts, &ClientOptions{})
	o.HTTPClient = cmp.Or(o.HTTPClient, http.DefaultClient)
	return &Client{base: strings.TrimSuffix(baseURL, "/") + "/api", opts: o}, nil
}

// call is one request. Its path is below /api.
type call struct {
	method, path string
	body         any
	revision     string
}

func get(path string) call { return call{method: http.MethodGet, path: path} }

func remove(path string) call { return call{method: http.MethodDelete, path: path} }

func post(path string, body any) call { return call{method: http.MethodPost, path: path, body: body} }

func put(path string, body any) call { return call{method: http.MethodPut, path: path, body: body} }

func (c call) at(revision string) call {
	c.revision = revision
	return c
}

// with adds the parameters, names and values in turn, that are not empty.
func (c call) with(pairs ...string) call {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	c.path += "?" + query.Encode()
	return c
}

func workflowPath(name string) string { return "/workflows/" + url.PathEscape(name) }

func runPath(id string) string { return "/runs/" + url.PathEscape(id) }

// open returns the body of a successful answer.
func (c *Client) open(ctx context.Context, call call) (io.ReadCloser, error) {
	var body []byte
	if call.body != nil {
		var err error
		if body, err = json.Marshal(call.body); err != nil {
			return nil, invalidf("the request is not JSON: %w", err)
		}
	}
	req, err := http.NewRequestWithContext(ctx, call.method, c.base+call.path, bytes.NewReader(body))
	if err != nil {
		return nil, invalidf("%w", err)
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if c.opts.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.opts.Token)
	}
	if call.revision != "" {
		req.Header.Set("If-Match", call.revision)
		if call.revision != "*" {
			req.Header.Set("If-Match", strconv.Quote(call.revision))
		}
	}
	resp, err := c.opts.HTTPClient.Do(req)
	if err != nil {
		return nil, broken(ctx, err)
	}
	if resp.StatusCode < http.StatusMultipleChoices {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	var p struct {
		Kind     assay.Kind    `json:"kind"`
		Detail   string        `json:"detail"`
		Problems flow.Problems `json:"problems"`
	}
	_ = json.NewDecoder(io.LimitReader(resp.Body, 16<<20)).Decode(&p) // A proxy's answer has only its status.
	kind := cmp.Or(p.Kind, assay.StatusKind(resp.StatusCode))
	e := &assay.Error{Kind: kind, Status: resp.StatusCode, Err: errors.New(cmp.Or(p.Detail, resp.Status))}
	if len(p.Problems) > 0 {
		e.Err = p.Problems
	}
	e.RetryAfter = wire.RetryAfter(resp.Header)
	return nil, e
}

// broken classifies a failure of the connection.
func broken(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return assay.Wrap(ctx.Err())
	}
	return assay.Errorf(assay.KindServer, "%w", err)
}

func (c *Client) do(ctx context.Context, call call) error {
	body, err := c.open(ctx, call)
	if err == nil {
		_ = body.Close() // It is empty.
	}
	return err
}

func fetch[T any](ctx context.Context, c *Client, call call) (v T, err error) {
	body, err := c.open(ctx, call)
	if err != nil {
		return v, err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil {
		return v, broken(ctx, err)
	}
	if err := json.Unmarshal(data, &v); err != nil {
		return v, assay.Errorf(assay.KindInvalidResponse, "the answer is not that of a console: %w", err)
	}
	return v, nil
}

func fetchList[T any](ctx context.Context, c *Client, call call) ([]T, error) {
	p, err := fetch[page[T]](ctx, c, call)
	return p.Items, err
}

// Types returns the node types, without their actors.
func (c *Client) Types(ctx context.Context) ([]flow.NodeType, error) {
	return fetchList[flow.NodeType](ctx, c, get("/types"))
}

// Workflows returns the workflows, published or not, by name.
func (c *Client) Workflows(ctx context.Context) ([]Workflow, error) {
	return fetchList[Workflow](ctx, c, get("/workflows"))
}

// Create begins a workflow with a draft, which needs only a name. A name that is
// taken gives [assay.KindConflict].
func (c *Client) Create(ctx context.Context, bp *flow.Blueprint) (*Editor, error) {
	return c.editor(ctx, post("/workflows", bp))
}

// Edit returns an editor of a workflow's draft as it is now.
func (c *Client) Edit(ctx context.Context, workflow string) (*Editor, error) {
	return c.editor(ctx, get(workflowPath(workflow)+"/draft"))
}

func (c *Client) editor(ctx context.Context, call call) (*Editor, error) {
	d, err := fetch[Draft](ctx, c, call)
	if err != nil {
		return nil, err
	}
	return &Editor{Draft: d, c: c, path: workflowPath(d.Blueprint.Name)}, nil
}

// Archive closes a published workflow to new runs, or opens it again.
func (c *Client) Archive(ctx context.Context, workflow string, archived bool) error {
	if archived {
		return c.do(ctx, put(workflowPath(workflow)+"/archive", nil))
	}
	return c.do(ctx, remove(workflowPath(workflow)+"/archive"))
}

// DeleteWorkflow erases a workflow with its draft, experiment and marks; see [flow.Tenant.DeleteWorkflow].
func (c *Client) DeleteWorkflow(ctx context.Context, workflow string) error {
	return c.do(ctx, remove(workflowPath(workflow)))
}

// SetSecret sets a secret for all versions and the draft. Nothing returns it.
func (c *Client) SetSecret(ctx context.Context, workflow, name, value string) error {
	return c.do(ctx, put(workflowPath(workflow)+"/secrets/"+url.PathEscape(name), secretValue{value}))
}

// RemoveSecret erases the value of a secret.
func (c *Client) RemoveSecret(ctx context.Context, workflow, name string) error {
	return c.do(ctx, remove(workflowPath(workflow)+"/secrets/"+url.PathEscape(name)))
}

// Versions returns the versions of a workflow, newest first.
func (c *Client) Versions(ctx context.Context, workflow string) ([]flow.Version, error) {
	return fetchList[flow.Version](ctx, c, get(workflowPath(workflow)+"/versions"))
}

// Blueprint returns the blueprint of a version. Zero means the current one.
func (c *Client) Blueprint(ctx context.Context, workflow string, version int) (*flow.Blueprint, error) {
	return fetch[*flow.Blueprint](ctx, c, get(workflowPath(workflow)+"/versions/"+strconv.Itoa(version)))
}

// Diff returns what changes between two versions. A from of zero means the current
// version, and a to of zero the draft.
func (c *Client) Diff(ctx context.Context, workflow string, from, to int) ([]Change, error) {
	diff := get(workflowPath(workflow)+"/diff").with("from", strconv.Itoa(from), "to", strconv.Itoa(to))
	return fetchList[Change](ctx, c, diff)
}

// Activate makes a version the current one, as for a rollback, and ends an experiment.
func (c *Client) Activate(ctx context.Context, workflow string, version int) error {
	return c.do(ctx, put(workflowPath(workflow)+"/current", versionChoice{version}))
}

// Split begins an experiment between 2 to 10 versions. If one between the same
// versions is running, it gets the new weights and keeps its results.
func (c *Client) Split(ctx context.Context, workflow string, arms ...Arm) (Experiment, error) {
	return fetch[Experiment](ctx, c, put(workflowPath(workflow)+"/experiment", split{arms}))
}

// Experiment returns a workflow's experiment, or an error of [assay.KindNotFound].
func (c *Client) Experiment(ctx context.Context, workflow string) (Experiment, error) {
	return fetch[Experiment](ctx, c, get(workflowPath(workflow)+"/experiment"))
}

// EndExperiment sends all starts to the current version again.
func (c *Client) EndExperiment(ctx context.Context, workflow string) error {
	return c.do(ctx, remove(workflowPath(workflow)+"/experiment"))
}

// Promote ends an experiment and makes one of its versions the current one.
func (c *Client) Promote(ctx context.Context, workflow string, version int) error {
	return c.do(ctx, post(workflowPath(workflow)+"/experiment/promote", versionChoice{version}))
}
