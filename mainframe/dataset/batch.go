package dataset

import "slices"

// A Batch holds records with their bytes, so that one goroutine can work on them while another reads on.
type Batch struct {
	Records []Record
	data    []byte
}

// Fill replaces the batch's records with the next, until it has as many records or bytes as given. It
// returns what Next would after the last of them, so the batch may have records even if there is an error.
func (r *Reader) Fill(b *Batch, records, bytes int) error {
	b.Records, b.data = b.Records[:0], slices.Grow(b.data[:0], bytes+r.shape.Size)
	for len(b.Records) < records && len(b.data) < bytes {
		record, err := r.Next()
		if err != nil {
			return err
		}
		record.Data = b.keep(record.Data)
		b.Records = append(b.Records, record)
		r.fillFromBuffer(b, records-len(b.Records), bytes-len(b.data))
	}
	return nil
}

func (b *Batch) keep(data []byte) []byte {
	b.data = append(b.data, data...)
	return b.data[len(b.data)-len(data):]
}

// fillFromBuffer takes the fixed records that have already been read, all at once.
func (r *Reader) fillFromBuffer(b *Batch, records, bytes int) {
	f := r.framer
	if r.Variable() || f.SkipLast+f.RecordHeader+f.RecordTrailer > 0 {
		return
	}
	length, offset := f.RecordLength, f.offset
	count := min(records, (bytes+length-1)/length, (f.in.Buffered()-f.FileTrailer)/length)
	if count < 1 {
		return
	}
	data, _ := f.take(count*length, "", false) // the bytes are in the buffer
	for data = b.keep(data); len(data) > 0; data, offset = data[length:], offset+int64(length) {
		r.number++
		b.Records = append(b.Records, Record{r.path, r.number, offset, data[:length]})
	}
}
