package cluster

// saveRecords keeps the newest record on the disk. Only a new epoch waits for that.
func (m *Member) saveRecords() {
	saved := m.options.Saved
	for d := range m.decisions(m.life) {
		record := d.Record
		if record == nil || record == saved {
			continue
		}
		isNeeded := saved == nil || record.Epoch != saved.Epoch
		if isNeeded {
			m.note(func(f *findings) { f.savingSince = now() })
		}
		err := m.options.Save(record)
		m.note(func(f *findings) {
			f.savingSince = 0
			if err == nil {
				f.saved = record.Epoch
			}
			if isNeeded {
				f.saveErr = err
			}
		})
		if err == nil {
			saved = record
		} else {
			m.sleep(m.settings.Beat())
		}
	}
}

func (m *Member) noteCommits() {
	var noted uint64
	for m.sleep(m.settings.Beat()) {
		// After a failure the tools wait, and the next beat tries again.
		if safe := m.ledger.Safe(); safe > noted && m.options.NoteCommitted(safe) == nil {
			noted = safe
		}
	}
}
