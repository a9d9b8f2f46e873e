{
  'targets': [{
    'target_name': 'tsgn',
    # Each unit includes the files of one directory, which share one parse of the standard headers.
    'sources': [
      'native/units/binding.cc',
      'native/units/describe.cc',
      'native/units/embed.cc',
      'native/units/estimators.cc',
      'native/units/extract.cc',
      'native/units/investigate.cc',
      'native/units/map.cc',
      'native/units/monitor.cc',
      'native/units/neural.cc',
      'native/units/read.cc',
      'native/units/runtime.cc',
      'native/units/tensor.cc',
      'native/units/write.cc',
    ],
    'include_dirs': ['native/core', '<!(node -p "require(\'node-addon-api\').include_dir")'],
    'defines': [
      'NAPI_VERSION=8',
      'NAPI_CPP_EXCEPTIONS',
      'NODE_ADDON_API_DISABLE_DEPRECATED',
      'NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
    ],
    'cflags!': ['-fno-omit-frame-pointer'],
    'cflags_cc!': ['-fno-exceptions', '-fno-rtti', '-std=gnu++17'],
    'cflags_cc': ['-std=c++20', '-O3', '-ffp-contract=off', '-fno-math-errno', '-fvisibility=hidden'],
    'conditions': [
      # The kernels use vector types, which Microsoft's own compiler lacks.
      ['OS=="win"', {'defines': ['NOMINMAX'], 'msbuild_toolset': 'ClangCL'}],
      ['OS=="linux"', {
        # GCC stops inlining when a large unit has grown by 40%, even for isDigit.
        'cflags_cc': ['--param=inline-unit-growth=1000'],
        # The pool's threads outlive a worker that loaded the addon, so its code must stay mapped.
        'ldflags': ['-Wl,-z,nodelete'],
      }],
    ],
    'xcode_settings': {
      'CLANG_CXX_LANGUAGE_STANDARD': 'c++20',
      'GCC_ENABLE_CPP_EXCEPTIONS': 'YES',
      'GCC_ENABLE_CPP_RTTI': 'YES',
      'GCC_SYMBOLS_PRIVATE_EXTERN': 'YES',
      'MACOSX_DEPLOYMENT_TARGET': '13.3',
      'OTHER_CPLUSPLUSFLAGS': ['-ffp-contract=off'],
    },
    'msvs_settings': {
      'VCCLCompilerTool': {
        'AdditionalOptions': ['/std:c++20', '/clang:-ffp-contract=off'],
        'ExceptionHandling': 1,
        'RuntimeTypeInfo': 'true',
      },
    },
  }],
}
