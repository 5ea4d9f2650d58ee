"""The Upload API's messages, which generate.sh builds from api/proto."""
