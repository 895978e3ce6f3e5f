package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)

func everyMinute(values ...float64) (points []Point) {
	for i, value := range values {
		points = append(points, Point{noon.Add(time.Duration(i) * time.Minute), value})
	}
	return points
}

// texts reads a picture as XML, and returns its texts.
func texts(t *testing.T, picture []byte) (found []string) {
	t.Helper()
	for tokens := xml.NewDecoder(bytes.NewReader(picture)); ; {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) {
			return found
		} else if err != nil {
			t.Fatalf("%v in\n%s", err, picture)
		}
		if start, is := token.(xml.StartElement); is && start.Name.Local == "script" {
			t.Fatalf("there is a script in\n%s", picture)
		}
		if text, is := token.(xml.CharData); is && len(bytes.TrimSpace(text)) > 0 {
			found = append(found, string(text))
		}
	}
}

func lines(c Chart) (paths []string) {
	for _, match := range regexp.MustCompile(`d="([^"]*)" fill="none"`).FindAllStringSubmatch(string(c.HTML()), -1) {
		paths = append(paths, match[1])
	}
	return paths
}

func TestPointsLieWhereTheScaleSays(t *testing.T) {
	c := Chart{Height: 100, Series: []Series{{Points: everyMinute(0, 2000, math.NaN(), 500, 1000)}, {Points: everyMinute(0, 1000), Steps: true}}}
	want := []string{"M0.0 100.0h0L250.0 0.0", "M750.0 75.0h0L1000.0 50.0", "M0.0 100.0h0H250.0V50.0"}
	if got := lines(c); !slices.Equal(got, want) {
		t.Errorf("the lines are %q, not %q", got, want)
	}
	for _, label := range []string{"500", "1.5k", "2k", "12:00", "12:04"} {
		if !slices.Contains(texts(t, []byte(c.HTML())), label) {
			t.Errorf("no label says %s", label)
		}
	}
	if c.Elapsed = true; !slices.Contains(texts(t, File("", c)), "3m30s") {
		t.Error("the axis doesn't count from the beginning")
	}
}

func TestDurationsHaveAScaleOfRoundTimes(t *testing.T) {
	labels := texts(t, File("", Chart{Seconds: true, Series: []Series{{Points: everyMinute(0, 4000)}}}))
	if want := []string{"30m", "1h", "1h30m"}; !slices.Equal(labels[:3], want) {
		t.Errorf("the labels are %q", labels)
	}
}

func TestManyPointsAreThinnedButKeepTheirPeak(t *testing.T) {
	values := make([]float64, 200_000)
	values[77_777] = 4
	line := lines(Chart{Series: []Series{{Points: everyMinute(values...)}}})[0]
	if len(line) > 60_000 || !strings.Contains(line, " 0.0L") {
		t.Errorf("the line has %d bytes, or has lost its peak", len(line))
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `</text><script>alert("&")</script>`
	c := Chart{Title: name, Series: []Series{{Name: name, Points: everyMinute(1, 2)}, {Name: "\x00\xff"}}, Marks: []Mark{{noon, name}}}
	for _, picture := range [][]byte{[]byte(c.HTML()), File(name, c)} {
		if !slices.Contains(texts(t, picture), name) {
			t.Errorf("the name is not in\n%s", picture)
		}
	}
}

func TestChartsOfAlmostNothingHaveNumbersOnly(t *testing.T) {
	for _, points := range [][]Point{nil, everyMinute(0), everyMinute(math.NaN(), math.Inf(1)), everyMinute(1e-9, -3)} {
		picture := File("", Chart{Series: []Series{{Points: points, Filled: true}}})
		if texts(t, picture); bytes.Contains(picture, []byte("NaN")) || bytes.Contains(picture, []byte("Inf")) {
			t.Errorf("%v gives\n%s", points, picture)
		}
	}
}
