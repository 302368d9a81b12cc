package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/cairn/cairn/engine/config"
)

const (
	oomScoreFile = "/proc/self/oom_score_adj"
	maxOOMScore  = 1000
)

// oomScore tells Linux how readily to kill the process when memory runs out.
type oomScore struct {
	mu sync.Mutex
	// adjusted says that the score has been changed from inherited.
	adjusted  bool
	inherited int
	// asReplica is the role for which the score was last chosen.
	asReplica bool
}

// followRole does nothing unless the role has changed, so a failure is reported once.
func (s *oomScore) followRole(c *config.Config) error {
	s.mu.Lock()
	changed := s.asReplica != c.IsReplica()
	s.mu.Unlock()
	if !changed {
		return nil
	}
	return s.follow(c)
}

func (s *oomScore) follow(c *config.Config) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asReplica = c.IsReplica()
	wanted := c.OOMAdjustment != config.OOMUntouched
	if !wanted && !s.adjusted {
		return nil
	}
	if err := s.write(c); err != nil {
		return fmt.Errorf("oom-score-adj: %w", err)
	}
	s.adjusted = wanted
	return nil
}

func (s *oomScore) write(c *config.Config) error {
	if !s.adjusted {
		text, err := os.ReadFile(oomScoreFile)
		if err != nil {
			return err
		}
		s.inherited, err = strconv.Atoi(strings.TrimSpace(string(text)))
		if err != nil {
			return err
		}
	}
	score := c.OOMScores[0]
	if s.asReplica {
		score = c.OOMScores[1]
	}
	switch c.OOMAdjustment {
	case config.OOMUntouched:
		score = s.inherited
	case config.OOMRelative:
		score += s.inherited
	case config.OOMAbsolute:
	}
	return os.WriteFile(oomScoreFile, fmt.Appendln(nil, min(max(score, -maxOOMScore), maxOOMScore)), 0)
}
