package wire

import (
	"cmp"
	"context"
	"errors"
	"net"
	"regexp"
	"strings"

	"github.com/assay/assay"
)

// Regions and projects become parts of a host's name and of a path.
var (
	regionForm  = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	projectForm = regexp.MustCompile(`^[a-z0-9][a-z0-9.:-]*$`)
)

// BedrockURL returns the address of Amazon Bedrock in a region.
func BedrockURL(region string) (string, error) {
	if !regionForm.MatchString(region) {
		return "", errors.New("on Bedrock a region such as eu-central-1 is needed")
	}
	if strings.HasPrefix(region, "cn-") {
		return "https://bedrock-runtime." + region + ".amazonaws.com.cn", nil
	}
	return "https://bedrock-runtime." + region + ".amazonaws.com", nil
}

// Vertex is a place on Google's Vertex AI. An empty Region means "global". An empty
// Project is the express mode, in which an API key stands for the project.
type Vertex struct{ Project, Region string }

// URL checks v and returns the address that serves it.
func (v Vertex) URL() (string, error) {
	switch region := cmp.Or(v.Region, "global"); {
	case !regionForm.MatchString(region):
		return "", errors.New("the region must have the form europe-west4, eu or global")
	case v.Project != "" && !projectForm.MatchString(v.Project):
		return "", errors.New("the project must be given by its id or number, such as my-project-123")
	case region == "global":
		return "https://aiplatform.googleapis.com", nil
	case region == "us" || region == "eu":
		return "https://aiplatform." + region + ".rep.googleapis.com", nil
	default:
		return "https://" + region + "-aiplatform.googleapis.com", nil
	}
}

// Path returns the path of a publisher's model under the path of a base URL.
func (v Vertex) Path(base, publisher, model string) string {
	if !strings.Contains(base, "/v1") {
		base += "/v1"
	}
	if v.Project != "" {
		base += "/projects/" + v.Project + "/locations/" + cmp.Or(v.Region, "global")
	}
	models := "publishers/" + publisher + "/models/"
	return base + "/" + models + strings.TrimPrefix(strings.TrimPrefix(model, models), "models/")
}

// token asks the host for the bearer token of one request.
func (c *Client) token(ctx context.Context) (string, *failure) {
	get := func(ctx context.Context, _ struct{}) (string, error) { return c.cfg.Token(ctx) }
	token, err := assay.Stage[struct{}, string](get).Run(ctx, struct{}{})
	if token = strings.TrimSpace(token); err == nil && token != "" {
		return token, nil
	}
	if _, network := errors.AsType[net.Error](err); network || ctx.Err() != nil {
		return "", broken(ctx, err)
	}
	f := &failure{kind: assay.KindAuth, note: "Options.Token gave no token", cause: err}
	if err != nil {
		f.message = err.Error()
	}
	if assay.Temporary(err) {
		f.kind = assay.KindOf(err)
	}
	return "", f
}
