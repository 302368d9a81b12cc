package engine

// hasFullRound reports whether the replies so far should go out before more requests run.
func (client *Client) hasFullRound() bool { return len(client.out.Buf) > maxRoundOutput }

// tendClientMemory is the clients' part of a tick.
func (e *Engine) tendClientMemory() {}
