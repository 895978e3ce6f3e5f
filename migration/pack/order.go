package pack

// Walk visits each record that is not left out, once, and after those that must come before it: the ones that it
// links to in a way for which before holds. In a cycle, the record by which the walk entered it comes last.
func (p *Package) Walk(before func(r *Record, way int) (bool, error), visit func(*Record) error) error {
	for _, r := range p.Records {
		if err := walk(r, before, visit); err != nil {
			return err
		}
	}
	return nil
}

func walk(r *Record, before func(*Record, int) (bool, error), visit func(*Record) error) error {
	if r.visited || r.LeftOut {
		return nil
	}
	r.visited = true
	for way, linked := range r.Links {
		if len(linked) == 0 || r.Source.Links[way].Before.Text == "" {
			continue
		}
		holds, err := before(r, way)
		for i := 0; i < len(linked) && holds && err == nil; i++ {
			err = walk(linked[i], before, visit)
		}
		if err != nil {
			return err
		}
	}
	return visit(r)
}
