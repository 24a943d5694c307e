package node

import (
	"testing"
	"time"
)

func TestTheNameFromTheEnvironmentGoesToTheFirstModelThatCanStillRun(t *testing.T) {
	t.Setenv("VSM_NAME", "left")
	New("dropped", Every(time.Millisecond))
	New("closed", Every(time.Millisecond)).Close()
	first, second := New("first", Every(time.Millisecond)), New("second", Every(time.Millisecond))
	defer first.Close()
	defer second.Close()
	if household.owns(second) || !household.owns(first) {
		t.Errorf("it went to another among %+v", household.members)
	}
}
