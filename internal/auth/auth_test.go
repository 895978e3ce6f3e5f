package auth

import (
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestATokenIsMadeOnceForItsUserAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	first, err := LoadOrCreate(path)
	if err != nil {
		t.Fatal(err)
	}
	again, _ := LoadOrCreate(path)
	another, _ := LoadOrCreate(path + "2")
	if len(first) < 26 || again != first || another == first {
		t.Errorf("the tokens are %q, then %q, and in another file %q", first, again, another)
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
}

func TestATokenFileAsPeopleSaveIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	for text, want := range map[string]string{"\uFEFFmine\r\n\r\n": "mine", "\n": "", "secret words": ""} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		token, err := LoadOrCreate(path)
		if token != want || (err == nil) != (want != "") || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %q, %v", text, token, err)
		}
	}
}

func TestATokenIsFoundOnlyForItsLiveLocalServer(t *testing.T) {
	for _, variable := range []string{"XDG_CONFIG_HOME", "HOME", "AppData"} {
		t.Setenv(variable, t.TempDir())
	}
	file := filepath.Join(t.TempDir(), "token")
	token, err := LoadOrCreate(file)
	if err != nil {
		t.Fatal(err)
	}
	at := netip.MustParseAddrPort
	for _, address := range []string{"127.0.0.1:1", "[::]:2"} {
		withdraw, err := Announce(at(address), file)
		if err != nil {
			t.Fatal(err)
		}
		defer withdraw()
	}
	withdraw, err := Announce(at("127.0.0.1:3"), file)
	if err != nil {
		t.Fatal(err)
	}
	withdraw()
	crashed, _ := notePath(at("127.0.0.1:4"))
	if writePrivate(crashed, file) != nil || writePrivate(crashed+".lock", "") != nil {
		t.Fatal("can't leave the note of a crashed server")
	}
	for address, want := range map[string]string{
		"127.0.0.1:1": token, "[::ffff:127.0.0.1]:1": token, "127.0.0.2:1": "", "[::1]:1": "",
		"127.0.0.1:2": token, "[::1]:2": token, "192.0.2.1:2": "",
		"127.0.0.1:3": "", "127.0.0.1:4": "", "127.0.0.1:5": "",
	} {
		if got := FindLocal(at(address)); got != want {
			t.Errorf("the token for %s is %q, not %q", address, got, want)
		}
	}
}
