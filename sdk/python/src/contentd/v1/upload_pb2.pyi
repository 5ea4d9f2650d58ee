from contentd.v1 import span_pb2 as _span_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Payload(_message.Message):
    __slots__ = ["attributes", "content", "field", "span_id", "trace_id"]
    class AttributesEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    SPAN_ID_FIELD_NUMBER: _ClassVar[int]
    TRACE_ID_FIELD_NUMBER: _ClassVar[int]
    attributes: _containers.ScalarMap[str, str]
    content: bytes
    field: str
    span_id: str
    trace_id: str
    def __init__(self, trace_id: _Optional[str] = ..., span_id: _Optional[str] = ..., field: _Optional[str] = ..., content: _Optional[bytes] = ..., attributes: _Optional[_Mapping[str, str]] = ...) -> None: ...

class UploadRequest(_message.Message):
    __slots__ = ["last", "payloads", "resource", "spans", "wait_for_bucket"]
    class ResourceEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    LAST_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_FIELD_NUMBER: _ClassVar[int]
    SPANS_FIELD_NUMBER: _ClassVar[int]
    WAIT_FOR_BUCKET_FIELD_NUMBER: _ClassVar[int]
    last: bool
    payloads: _containers.RepeatedCompositeFieldContainer[Payload]
    resource: _containers.ScalarMap[str, str]
    spans: _containers.RepeatedCompositeFieldContainer[_span_pb2.Span]
    wait_for_bucket: bool
    def __init__(self, payloads: _Optional[_Iterable[_Union[Payload, _Mapping]]] = ..., spans: _Optional[_Iterable[_Union[_span_pb2.Span, _Mapping]]] = ..., resource: _Optional[_Mapping[str, str]] = ..., wait_for_bucket: bool = ..., last: bool = ...) -> None: ...

class UploadResponse(_message.Message):
    __slots__ = ["payloads", "spans"]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    SPANS_FIELD_NUMBER: _ClassVar[int]
    payloads: _containers.RepeatedCompositeFieldContainer[UploadResult]
    spans: _containers.RepeatedCompositeFieldContainer[UploadResult]
    def __init__(self, payloads: _Optional[_Iterable[_Union[UploadResult, _Mapping]]] = ..., spans: _Optional[_Iterable[_Union[UploadResult, _Mapping]]] = ...) -> None: ...

class UploadResult(_message.Message):
    __slots__ = ["error", "ref"]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    REF_FIELD_NUMBER: _ClassVar[int]
    error: str
    ref: str
    def __init__(self, ref: _Optional[str] = ..., error: _Optional[str] = ...) -> None: ...
