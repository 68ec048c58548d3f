"""What each PIR op means: infermeta, kernel and gradient. One module for each file in yaml/families."""
