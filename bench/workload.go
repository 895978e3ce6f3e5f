package main

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
)

const (
	stepsInRun  = 10
	randomBytes = 80 // as hex, this brings a payload's JSON to about 200 bytes
)

// payload is the input and the output of every run and step.
type payload struct {
	Run  int64  `json:"run"`
	Step int    `json:"step"`
	Data string `json:"data"`
}

func newPayload(run int64, step int) payload {
	random := make([]byte, 0, randomBytes)
	for len(random) < randomBytes {
		random = binary.LittleEndian.AppendUint64(random, rand.Uint64())
	}
	return payload{Run: run, Step: step, Data: hex.EncodeToString(random)}
}

// next is the work of a step. It counts, so a result shows that each step got the output of the one before.
func (p payload) next() payload { return newPayload(p.Run, p.Step+1) }

func checkResult(input, output payload) error {
	if output.Run != input.Run || output.Step != stepsInRun || len(output.Data) != len(input.Data) || output.Data == input.Data {
		return fmt.Errorf("wrong result %+v: want run %d, step %d and new data", output, input.Run, stepsInRun)
	}
	return nil
}
