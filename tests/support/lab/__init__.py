"""The real agent CLIs against a scripted model, in a jail. CONTRIBUTING.md shows how to write a test."""
