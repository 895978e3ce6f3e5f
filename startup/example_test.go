package startup_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/segno-flow/segno"
	"github.com/segno-flow/segno/protocol"
	"github.com/segno-flow/segno/startup"
)

// Two members that need each other come up. Under segno up each is a program, and only sets Address and its hooks.
func Example() {
	folder, _ := os.MkdirTemp("", "segno-example-")
	defer os.RemoveAll(folder)
	ctx, stop := context.WithCancel(context.Background())
	engine, err := segno.Open(ctx, filepath.Join(folder, "segno.db"), segno.Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		log.Panic(err)
	}
	defer engine.Close()
	_, err = engine.DefineStack(ctx, "shop", protocol.StackSpec{Members: map[string]protocol.MemberSpec{
		"io":       {Provides: []string{"io"}, Needs: []string{"logging"}},
		"reporter": {Provides: []string{"logging"}, Needs: []string{"io"}},
	}})
	if err != nil {
		log.Panic(err)
	}

	var members sync.WaitGroup
	for name, address := range map[string]string{"io": "10.0.0.1:80", "reporter": "10.0.0.2:80"} {
		members.Go(func() {
			err := startup.Run(ctx, startup.Member{
				Coordinator: engine, Stack: "shop", Name: name, Address: address,
				Subscribe: func(_ context.Context, providers startup.Providers) error {
					fmt.Println(name, "subscribes to", providers)
					return nil
				},
			})
			if err != nil {
				log.Panic(err)
			}
		})
	}
	stack, _ := engine.Stack(ctx, protocol.StackRequest{Name: "shop", Wait: protocol.MaxWait})
	fmt.Println("the stack is", stack.Status)
	stop()
	members.Wait()
	// Unordered output:
	// io subscribes to map[logging:[10.0.0.2:80]]
	// reporter subscribes to map[io:[10.0.0.1:80]]
	// the stack is running
}
