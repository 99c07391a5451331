// Package models holds the stock models. Each is an ordinary graph of public nodes, with a way to start it and its
// stages of learning; the generic engine of package vb does all the learning.
package models
