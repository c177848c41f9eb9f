# camera's test of the design's last column, for r_peers.py. Arguments: a folder, and the genes' correlation or NA to estimate it.
suppressMessages(library(limma))
arguments <- commandArgs(TRUE)
inside <- function(name) file.path(arguments[1], name)
design <- as.matrix(read.csv(inside("design.csv")))
values <- matrix(readBin(inside("values.bin"), "double", file.size(inside("values.bin")) / 8), ncol = nrow(design))
sets <- lapply(strsplit(readLines(inside("sets.txt")), " "), as.integer)

started <- Sys.time()
found <- camera(values, sets, design, inter.gene.cor = suppressWarnings(as.numeric(arguments[2])), sort = FALSE)
seconds <- as.numeric(Sys.time() - started, units = "secs")
write.csv(data.frame(p = found$PValue, q = found$FDR, seconds), inside("result.csv"), row.names = FALSE)
