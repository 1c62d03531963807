package harness

// Remote gives an Isolated or a Dedicated test a namespace in another cluster, which the shared controller serves.
func (s *Sandbox) Remote() *Sandbox {
	s.T.Helper()
	return sharedPlane.Sandbox(s.T)
}
