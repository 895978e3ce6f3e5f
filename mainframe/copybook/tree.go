package copybook

// A tree gathers entries under their groups by level number.
type tree struct {
	records []*Item
	alone   []*Item // level 77
	last    *Item
}

// buildRecords takes level-77 items for fields only when there is no record: beside one, they are a
// program's own variables.
func buildRecords(tokens []token) ([]*Item, error) {
	if len(tokens) > maxTokens {
		return nil, tokens[maxTokens].pos.errorf("the copybook grows past %d words here", maxTokens)
	}
	var t tree
	for _, s := range sentences(tokens) {
		if s.ignored() {
			continue
		}
		it, err := parseEntry(s)
		if err == nil {
			err = t.add(it)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(t.records) == 0 && len(t.alone) > 0 {
		record := t.unnamedRecord(t.alone[0])
		for _, it := range t.alone {
			record.adopt(it)
		}
	}
	return t.records, nil
}

func (t *tree) add(it *Item) error {
	switch it.Level {
	case levelCondition:
		if t.last != nil { // a member may begin with the conditions of an item in the program that copies it
			t.last.Conditions = append(t.last.Conditions, Condition{it.Name, it.clauses.values})
		}
		return nil
	case levelRenames:
		if len(t.records) == 0 || len(it.clauses.renames) == 0 {
			return it.Pos.errorf("a level-66 item follows a record and has a RENAMES clause")
		}
		it.Parent = t.records[len(t.records)-1]
		it.Parent.Renames = append(it.Parent.Renames, it)
	case levelAlone:
		t.alone = append(t.alone, it)
	case 1:
		t.records = append(t.records, it)
	default:
		group := t.last
		for group != nil && group.Level >= it.Level {
			group = group.Parent
		}
		if group == nil {
			group = t.unnamedRecord(it)
		}
		if group.Picture != "" {
			return it.Pos.errorf("%s is below %s, which has a picture and so can't be a group", it, group)
		}
		group.adopt(it)
	}
	t.last = it
	return nil
}

func (t *tree) unnamedRecord(first *Item) *Item {
	record := &Item{Level: 1, Pos: first.Pos}
	t.records = append(t.records, record)
	return record
}

func (it *Item) adopt(child *Item) {
	child.Parent = it
	it.Children = append(it.Children, child)
}
