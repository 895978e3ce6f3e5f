package protocol

import (
	"strconv"
	"strings"
)

// SplitTask takes apart the name of an item of a task with each, such as ship[2]. For any other name, index is -1.
func SplitTask(name string) (task string, index int) {
	if !strings.HasSuffix(name, "]") {
		return name, -1
	}
	task, digits, _ := strings.Cut(name[:len(name)-1], "[")
	index, err := strconv.Atoi(digits)
	if err != nil || index < 0 || strconv.Itoa(index) != digits {
		return name, -1
	}
	return task, index
}

// Items counts the items of a task with each.
type Items struct {
	Total int `json:"total"`
	Done  int `json:"done"`
	Open  int `json:"open"`
}
