module github.com/contentd/contentd

go 1.26.0
