vsm completion fish | source
