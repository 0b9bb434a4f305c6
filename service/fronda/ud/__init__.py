"""Universal Dependencies trees and the ways to write them down."""
