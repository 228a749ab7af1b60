# Writes early-times.rds, whose times name no zone.
saveRDS(data.frame(when = as.POSIXct(c("1948-11-15 12:00", "2020-11-15 12:00"))), "early-times.rds")
