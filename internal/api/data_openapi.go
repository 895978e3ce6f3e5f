package api

import (
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/protocol"
)

// describedPaths is an OpenAPI document, opened only as far as its operations' bodies.
type describedPaths struct {
	Paths map[string]map[string]*describedOperation `json:"paths"`
	Rest  protocol.JSON                             `json:",embed"`
}

type describedOperation struct {
	RequestBody protocol.JSON            `json:"requestBody,omitzero"`
	Responses   map[string]protocol.JSON `json:"responses"`
	Rest        protocol.JSON            `json:",embed"`
}

// withFileBodies adds to a document the bodies of the data routes, which are bytes where all others are JSON.
func withFileBodies(describe func() (protocol.JSON, error)) func() (protocol.JSON, error) {
	return sync.OnceValues(func() (protocol.JSON, error) {
		text, err := describe()
		if err != nil {
			return nil, err
		}
		var document describedPaths
		if err := json.Unmarshal(text, &document); err != nil {
			return nil, err
		}
		file := map[string]*huma.MediaType{bytesType: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}}
		upload, _ := json.Marshal(&huma.RequestBody{Required: true, Content: file}) // constants can't fail
		download, _ := json.Marshal(&huma.Response{Description: "The file. If it is damaged, the answer ends short of its Content-Length.", Content: file})
		found, _ := json.Marshal(&huma.Response{Description: "The file is there, and Content-Length is its size."})

		byRef := document.Paths[filePath]
		document.Paths[dataPath]["post"].RequestBody, byRef["put"].RequestBody = upload, upload
		byRef["get"].Responses["200"], byRef["head"].Responses["200"] = download, found
		return json.Marshal(document, json.Deterministic(true))
	})
}
