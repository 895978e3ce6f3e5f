package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// address is what an s3:// URL says, with the environment's defaults.
type address struct {
	bucket, prefix string // the prefix is empty or ends in a slash
	endpoint       *url.URL
	region         string
	credentials    string
}

// parseAddress never repeats the URL in an error, since it may hold a secret by mistake.
func parseAddress(text string) (address, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "s3" || u.Host == "" || u.Port() != "" || u.Fragment != "" {
		return address{}, errors.New("write the bucket's URL like s3://BUCKET/PREFIX?endpoint=https://HOST:PORT")
	}
	if u.User != nil {
		return address{}, errors.New("the bucket's URL holds a login: give it in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return address{}, fmt.Errorf("the query of the bucket's URL is malformed: %w", err)
	}
	for name := range query {
		if name != "endpoint" && name != "region" && name != "credentials" {
			return address{}, fmt.Errorf("%.40q is not a parameter of the bucket's URL, which takes endpoint, region and credentials", name)
		}
	}
	a := address{
		bucket: u.Host, credentials: query.Get("credentials"),
		region: cmp.Or(query.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
	}
	if prefix := strings.Trim(u.Path, "/"); prefix != "" {
		a.prefix = prefix + "/"
	}
	a.endpoint, err = parseEndpoint(cmp.Or(
		query.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	return a, err
}

func parseEndpoint(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.Path != "" || u.User != nil {
		return nil, errors.New("write the bucket's endpoint like https://HOST or http://HOST:PORT, with no path or login")
	}
	return u, nil
}

// chooseCredentials takes one source and tries no other, so nothing asks a metadata service unless the URL says so.
func (a address) chooseCredentials(options Options) (*credentials.Credentials, error) {
	switch {
	case a.credentials != "" && options != Options{}:
		return nil, errors.New("the bucket has both keys and credentials= in its URL: give one")
	case a.credentials == "role":
		return credentials.NewIAM(""), nil
	case a.credentials != "":
		return nil, errors.New("credentials= in the bucket's URL takes only the value role")
	case options == Options{}:
		options = Options{os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN")}
	}
	if options.AccessKey == "" || options.SecretKey == "" {
		return nil, errors.New("the bucket has no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
			"or add ?credentials=role to its URL to use the role of this machine or pod")
	}
	return credentials.NewStaticV4(options.AccessKey, options.SecretKey, options.SessionToken), nil
}
