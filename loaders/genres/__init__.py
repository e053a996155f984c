"""Genre trees and the names of genres."""
