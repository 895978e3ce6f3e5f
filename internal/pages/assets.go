package pages

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"sync"

	"github.com/segno-flow/segno/protocol"
)

const assetsPath = "/assets/"

//go:embed assets
var assets embed.FS

// assetVersions has a hash of each asset, by which browsers keep it until it changes.
var assetVersions = sync.OnceValue(func() map[string]string {
	versions := map[string]string{}
	files, _ := assets.ReadDir("assets") // what is embedded can be read
	for _, file := range files {
		data, _ := assets.ReadFile("assets/" + file.Name())
		versions[file.Name()] = fmt.Sprintf("%.6x", sha256.Sum256(data))
	}
	return versions
})

func assetURL(name string) string { return assetsPath + name + "?v=" + assetVersions()[name] }

func serveAsset(r *Request) (*Page, error) {
	name := r.PathValue("name")
	version, exists := assetVersions()[name]
	if !exists {
		return nil, protocol.Errorf(protocol.NotFound, "There is no such file.")
	}
	if r.URL.Query().Get("v") == version { // during an upgrade, another node's page may ask for another
		r.Writer.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(r.Writer, r.Request, assets, "assets/"+name)
	return nil, nil
}
