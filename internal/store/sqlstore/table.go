package sqlstore

import "database/sql"

// Table is the rows of a table, on their way to another store.
type Table struct {
	Name    string
	Columns []string
	rows    *sql.Rows
}

// ReadTable passes the result of a query to use, and closes it.
func ReadTable(name string, query func(string) (*sql.Rows, error), use func(Table) error) error {
	rows, err := query(`SELECT * FROM ` + name) //nolint:rowserrcheck // Next does
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	return use(Table{name, columns, rows})
}

// Next returns the values of the next row, or nil at the end.
func (t Table) Next() ([]any, error) {
	if !t.rows.Next() {
		return nil, t.rows.Err()
	}
	values, targets := make([]any, len(t.Columns)), make([]any, len(t.Columns))
	for i := range values {
		targets[i] = &values[i]
	}
	return values, t.rows.Scan(targets...)
}
