package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/segno-flow/segno/migration/target"
)

// Describe implements [target.Target].
func (t *Target) Describe(ctx context.Context, name string) (*target.Table, error) {
	rows, _ := t.pool.Query(ctx, `
		SELECT attname, attnotnull, atthasdef OR attidentity <> '' OR typdefault IS NOT NULL,
			CASE typtype WHEN 'd' THEN typbasetype ELSE atttypid END, CASE typtype WHEN 'd' THEN typtypmod ELSE atttypmod END
		FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
		WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, quoted(name))
	columns, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (c target.Column, err error) {
		var oid uint32
		var modifier int
		err = row.Scan(&c.Name, &c.Required, &c.Filled, &oid, &modifier)
		return typed(c, oid, modifier), err
	})
	if err != nil || len(columns) == 0 {
		return nil, err
	}
	table := &target.Table{Name: name, Columns: columns}
	return table, t.constraints(ctx, table)
}

// constraints leaves out a table's references to itself: one COPY writes all of its rows, and they are checked at its end.
func (t *Target) constraints(ctx context.Context, table *target.Table) error {
	rows, _ := t.pool.Query(ctx, `
		SELECT contype = 'p', condeferrable, coalesce(nspname, ''), coalesce(relname, ''), coalesce(pg_table_is_visible(confrelid), false),
			ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY(conkey) ORDER BY array_position(conkey, attnum)),
			ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = ANY(confkey) ORDER BY array_position(confkey, attnum))
		FROM pg_constraint LEFT JOIN pg_class ON pg_class.oid = confrelid LEFT JOIN pg_namespace ON pg_namespace.oid = relnamespace
		WHERE conrelid = to_regclass($1) AND contype IN ('p', 'f') AND confrelid <> conrelid ORDER BY conname`, quoted(table.Name))
	var r target.Reference
	var isKey, visible bool
	var schema string
	_, err := pgx.ForEachRow(rows, []any{&isKey, &r.Deferrable, &schema, &r.Table, &visible, &r.Columns, &r.Keys}, func() error {
		r.Columns, r.Keys = slices.Clone(r.Columns), slices.Clone(r.Keys)
		if isKey {
			table.Key = r.Columns
			return nil
		}
		if visible { // a plan may name the table either way
			table.References = append(table.References, r)
		}
		r.Table = schema + "." + r.Table
		table.References = append(table.References, r)
		return nil
	})
	return err
}

// typed reads a type's modifier, which has its sizes after a header of four.
func typed(c target.Column, oid uint32, modifier int) target.Column {
	sizes := max(modifier-4, 0)
	switch oid {
	case pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID:
		c.Type, c.Length = target.TextType, sizes
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		c.Type = target.IntegerType
	case pgtype.NumericOID:
		c.Type, c.Precision, c.Scale = target.DecimalType, sizes>>16, (sizes&0x7FF^1024)-1024
	case moneyOID:
		c.Type, c.Precision, c.Scale = target.DecimalType, 19, 2
	case pgtype.Float4OID:
		c.Type, c.Digits = target.DecimalType, 6
	case pgtype.Float8OID:
		c.Type, c.Digits = target.DecimalType, 15
	case pgtype.DateOID:
		c.Type = target.DateType
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		if c.Type, c.Scale = target.TimestampType, 6; modifier >= 0 { // this one has no header
			c.Scale = modifier
		}
		c.Precision, c.Zoneless = 2+c.Scale, oid == pgtype.TimestampOID
	case pgtype.BoolOID:
		c.Type = target.BooleanType
	}
	return c
}

const moneyOID = 790
